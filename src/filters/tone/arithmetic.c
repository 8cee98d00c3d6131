/* add, subtract, multiply and divide. */
#include <math.h>

#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/alpha.h"
#include "stage/operand.h"

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE } Arithmetic;

static Node *with_number(Graph *graph, Arithmetic operation, Image image, const Arg *operand) {
    Node *node = image.node;
    double number = arg_level(operand, operation <= SUBTRACT ? image.traits.white : 1);
    if (operation == MULTIPLY)
        return pointwise_affine(graph, node, number, 0);
    if (operation != DIVIDE)
        return pointwise_affine(graph, node, 1, operation == ADD ? number : -number);
    return pointwise(graph, "divide", POINT_DIVIDE, node, NULL, (PointConstants){{(float)number}});
}

static Node *with_image(Build *build, Arithmetic operation, Image image, Image operand) {
    Graph *graph = &build->graph;
    Input inputs[] = {input_of(image.node, SAMPLE_F32), operand_input(build, operand, image)};
    if (operation >= MULTIPLY)
        return pointwise_inputs(graph, operation == MULTIPLY ? "multiply" : "divide",
                                operation == MULTIPLY ? POINT_MASK : POINT_QUOTIENT, inputs->node->shape,
                                inputs, 2,
                                (PointConstants){{(float)operand_white(operand.traits, image.traits)}});
    float scale = (float)(image.traits.white / operand_matching_white(operand.traits, image.traits));
    return pointwise_inputs(graph, operation == ADD ? "add" : "subtract", POINT_MIX, inputs->node->shape,
                            inputs, 2, (PointConstants){{1, operation == ADD ? scale : -scale}});
}

/* Drops the alpha that takes no part. */
static Node *fitted(Graph *graph, Image operand, Image image, bool keeps_alpha) {
    if (operand.traits.has_alpha && !image.traits.has_alpha)
        graph_fail(graph, "the operand has alpha, but the image has none; `flatten` the operand first");
    return move_channel_range(graph, operand.node, 0,
                              operand.node->shape.channels - (keeps_alpha && operand.traits.has_alpha));
}

static Image build_arithmetic(Build *build, const Stage *stage, Image image) {
    Arithmetic operation = (Arithmetic)stage->filter->variant;
    const Arg *given = stage_arg(stage, "operand");
    AlphaSplit split = alpha_split_samples(build, stage, image);
    Image data = {split.data, image.traits};
    Node *result;
    if (given->path || given->branch) {
        Image operand = operand_image(build, given, image);
        operand.node = fitted(&build->graph, operand, image, split.mode == ALPHA_KEEP);
        result = with_image(build, operation, data, operand);
        if (result->shape.channels > split.data->shape.channels)
            image.traits.colour = operand.traits.colour;
    } else {
        result = with_number(&build->graph, operation, data, given);
    }
    double factor = operation == MULTIPLY                       ? arg_level(given, 1)
                    : operation == DIVIDE && given->number != 0 ? 1 / arg_level(given, 1)
                                                                : -1;
    if (given->path || given->branch || factor < 0 || factor > 1)
        traits_compute(&image.traits);
    image.node = alpha_join(build, &split, result, NULL);
    return image;
}

static const Param params[] = {
    {"operand", PARAM_OPERAND, .positional = true, .required = true,
     .help = "A number, an image of the same size, or a pipeline applied to this stage's input. A size of 1, "
             "along any axis or in channels, serves all."},
    SAMPLE_ALPHA_PARAM,
    {0},
};

#define ARITHMETIC(word, operation, what, definition, operand)                                               \
    const Filter word##_filter = {.name = #word,                                                             \
                                  .summary = (what),                                                         \
                                  .details = (definition),                                                   \
                                  .example = #word " " operand,                                              \
                                  .params = params,                                                          \
                                  .keeps_range = true,                                                       \
                                  .variant = (operation),                                                    \
                                  .build = build_arithmetic}

#define SUM_RULE                                                                                             \
    "A percentage is a share of white. A file of another depth is scaled so that the two whites agree, "     \
    "unless either image is signed, or float with no recorded white: then values count as they stand, "      \
    "which suits a float dark frame. So do those of a file whose white is the largest value of the "         \
    "input's type, even under --white."
#define PRODUCT_RULE                                                                                         \
    " White is the operand's own, so a 16-bit file or a float one from 0 to 1 works on an image of any "     \
    "depth; --white holds for files with the input's own white, or its type's, too."

ARITHMETIC(add, ADD, "Add a number, an image or a pipeline", "a + b. " SUM_RULE, "5%");
ARITHMETIC(subtract, SUBTRACT, "Subtract a number, an image or a pipeline", "a - b. " SUM_RULE,
           "(gaussian 8) | add 50%");
ARITHMETIC(
    multiply, MULTIPLY, "Multiply by a number, an image or a pipeline",
    "With a number, a * b, where 50% halves. With an image white counts as one: a * b / white." PRODUCT_RULE,
    "80%");
ARITHMETIC(divide, DIVIDE, "Divide by a number, an image or a pipeline",
           "With a number, a / b. With an image white counts as one: white * a / b. x/0 is 0." PRODUCT_RULE,
           "(close 15 | gaussian 5) | multiply 90%");
