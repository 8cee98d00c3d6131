/* add, subtract, multiply and divide. */
#include <math.h>

#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/material.h"
#include "stage/operand.h"

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE } Arithmetic;

static Node *with_number(Graph *graph, Arithmetic operation, Image image, const Arg *operand) {
    Node *node = image.node;
    double number = arg_level(operand, operation <= SUBTRACT ? image_white(image) : 1);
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
        return pointwise_inputs(
            graph, operation == MULTIPLY ? "multiply" : "divide",
            operation == MULTIPLY ? POINT_MASK : POINT_QUOTIENT, inputs->node->shape, inputs, 2,
            (PointConstants){{(float)operand_white(operand.traits.values, image.traits.values)}});
    float scale =
        (float)(image_white(image) / operand_matching_white(operand.traits.values, image.traits.values));
    return pointwise_inputs(graph, operation == ADD ? "add" : "subtract", POINT_MIX, inputs->node->shape,
                            inputs, 2, (PointConstants){{1, operation == ADD ? scale : -scale}});
}

/* Drops the alpha that takes no part. */
static Node *fitted(Graph *graph, Image operand, Image image, bool keeps_alpha) {
    if (operand.traits.colour.has_alpha && !image.traits.colour.has_alpha)
        graph_fail(graph, "the operand has alpha, but the image has none; `flatten` the operand first");
    return move_channel_range(graph, operand.node, 0,
                              operand.node->shape.channels -
                                  (keeps_alpha && operand.traits.colour.has_alpha));
}

/* Only a factor from 0 to 1 is sure to leave values within range. */
static Conduct arithmetic_conduct(Build *build, const Stage *stage, Image image) {
    (void)build, (void)image;
    const Arg *given = stage_arg(stage, "operand");
    double number = arg_level(given, 1);
    Conduct conduct = stage->filter->conduct;
    if (!arg_is_image(given))
        conduct.keeps_range = (stage->filter->variant == MULTIPLY && number >= 0 && number <= 1) ||
                              (stage->filter->variant == DIVIDE && number >= 1);
    return conduct;
}

static Image build_arithmetic(Build *build, const Stage *stage, Image image) {
    Arithmetic operation = (Arithmetic)stage->filter->variant;
    const Arg *given = stage_arg(stage, "operand");
    Material material = material_of(build, stage, image, ALPHA_KEEP, NULL);
    Image data = {material.data, image.traits};
    Node *result;
    if (arg_is_image(given)) {
        Image operand = operand_image(build, given, image);
        if (!stage_arg(stage, "alpha")->given)
            operand = image_without_hidden_colour(&build->graph, operand);
        operand.node = fitted(&build->graph, operand, image, material.mode == ALPHA_KEEP);
        result = with_image(build, operation, data, operand);
        if (result->shape.channels > material.data->shape.channels)
            image.traits.colour.model = operand.traits.colour.model;
    } else {
        result = with_number(&build->graph, operation, data, given);
    }
    image.node = material_finish(build, &material, result, NULL);
    return image;
}

static const Param params[] = {
    {"operand", PARAM_OPERAND, .positional = true, .required = true,
     .help = "A number, an image of the same size, or a pipeline applied to this stage's input. If it has "
             "only one row, column, page or channel, that is used for all."},
    SAMPLE_ALPHA_PARAM,
    {0},
};

#define ARITHMETIC(word, operation, what, definition, operand)                                               \
    const Filter word##_filter = {.name = #word,                                                             \
                                  .summary = (what),                                                         \
                                  .details = (definition),                                                   \
                                  .example = #word " " operand,                                              \
                                  .params = params,                                                          \
                                  .conduct = {EFFECT_CALCULATES, MISSING_STAYS},                             \
                                  .variant = (operation),                                                    \
                                  .conduct_on = arithmetic_conduct,                                          \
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
