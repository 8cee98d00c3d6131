/* expr: a formula of the sample, its neighbours and other images. */
#include <string.h>

#include "base/sizes.h"
#include "nodes/formula/formula.h"
#include "nodes/move.h"
#include "stage/channels.h"
#include "stage/material.h"
#include "stage/operand.h"

/* Neighbours in one slice share an input while they fit a box this large. Farther ones get their own, so
 * that what lies between them is never fetched. */
static const int shared_extent[AXIS_COUNT] = {128, 16, 1};

typedef struct {
    Node *node;           /* the image's, or NULL */
    const Image *operand; /* otherwise */
    int low[AXIS_COUNT], high[AXIS_COUNT];
} Patch;

enum { ALL_CHANNELS = -1 };

/* What the formulas of one stage share. */
typedef struct {
    int count;       /* of formulas */
    Image *operands; /* by argument; built when first named */
    Kernel window;   /* the box around all neighbours */
} Shared;

/* One formula. */
typedef struct {
    Build *build;
    const Stage *stage;
    Shared *shared;
    int channel; /* that it makes, or ALL_CHANNELS */
    Image in;
    Material material;
    Formula formula;
    Tap *taps;      /* their places are offsets from the pixel until connect_inputs() */
    Patch *patches; /* one for each input */
    int tap_count, patch_count;
    bool names_a_channel;   /* as v0 does */
    bool varies_by_channel; /* through v, ch, p() or an operand of several channels */
} Expr;

static bool patch_takes(const Patch *patch, const Node *node, const int at[AXIS_COUNT]) {
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (int_max(patch->high[axis], at[axis]) - int_min(patch->low[axis], at[axis]) >= shared_extent[axis])
            return false;
    return patch->node == node;
}

static int add_tap(Expr *expr, Tap tap) {
    int index = 0;
    while (index < expr->tap_count && memcmp(&expr->taps[index], &tap, sizeof tap) != 0)
        index++;
    expr->taps[index] = tap;
    expr->tap_count = int_max(expr->tap_count, index + 1);
    return term_leaf(&expr->formula.terms, TERM_TAP, index);
}

static int tap_image(Expr *expr, Node *node, Tap tap) {
    while (tap.input < expr->patch_count && !patch_takes(&expr->patches[tap.input], node, tap.at))
        tap.input++;
    Patch *patch = &expr->patches[tap.input];
    Kernel *window = &expr->shared->window;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int at = tap.at[axis], ahead = window->size[axis] - window->anchor[axis];
        patch->low[axis] = patch->node ? int_min(patch->low[axis], at) : at;
        patch->high[axis] = patch->node ? int_max(patch->high[axis], at) : at;
        window->anchor[axis] = int_max(window->anchor[axis], -at);
        window->size[axis] = window->anchor[axis] + int_max(ahead, at + 1);
    }
    expr->patch_count += !patch->node;
    patch->node = node;
    return add_tap(expr, tap);
}

static int tap_neighbour(Expr *expr, const Term *term) {
    Tap tap = {.channel = OWN_CHANNEL};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        const Term *offset = &expr->formula.terms.terms[term->args[axis]];
        if (!term_is_offset(offset))
            graph_fail(&expr->build->graph, BAD_OFFSET);
        tap.at[axis] = (int)offset->value;
    }
    expr->shared->window.is_3d |= term->index == AXIS_COUNT;
    return tap_image(expr, expr->material.data, tap);
}

/* A kept alpha is not in the data, but may be read all the same. */
static int tap_channel(Expr *expr, int channel) {
    int channels = expr->in.node->shape.channels;
    if (channel >= channels)
        graph_fail(&expr->build->graph, "there is no v%d: the image has %d channel%s, counted from v0",
                   channel, channels, channels == 1 ? "" : "s");
    Node *node = channel < expr->material.data->shape.channels ? expr->material.data : expr->in.node;
    return tap_image(expr, node, (Tap){.channel = channel});
}

static Image shared_operand(Expr *expr, int index) {
    Shared *shared = expr->shared;
    Image *operand = &shared->operands[index];
    if (operand->node)
        return *operand;
    Build *build = expr->build;
    /* A branch sees the image as the stages before left it, with a hyperstack's channels apart. */
    Image unjoined = build->current.unjoined;
    *operand = operand_image(build, &expr->stage->args[index], unjoined);
    if (build->current.conduct.channels != CHANNELS_APART && image_has_channel_pages(unjoined) &&
        image_has_channel_pages(*operand))
        *operand = image_with_channels_joined(&build->graph, *operand);
    operand->node =
        material_of(build, shared->count > 1 ? &(Stage){0} : expr->stage, *operand, ALPHA_KEEP, NULL).data;
    return *operand;
}

static int tap_operand(Expr *expr, int index) {
    Graph *graph = &expr->build->graph;
    const Arg *arg = &expr->stage->args[index];
    if (!arg_is_image(arg))
        return term_constant(&expr->formula.terms, arg_level(arg, expr->in.traits.values.white));
    Image operand = shared_operand(expr, index);
    int channels = operand.node->shape.channels;
    expr->formula.spreads_nan |= image_has_gaps(operand);
    expr->varies_by_channel |= channels > 1;
    if (expr->channel != ALL_CHANNELS && channels > 1) {
        if (expr->channel >= channels)
            graph_fail(graph, "%s has %d channels, so none for formula %d; pick one with `channel N`",
                       arg->name, channels, expr->channel + 1);
        operand.node = move_channel_range(graph, operand.node, expr->channel, 1);
    }
    expr->patches[expr->patch_count].operand = graph_copy(graph, &operand, sizeof operand);
    return add_tap(expr, (Tap){expr->patch_count++, .channel = OWN_CHANNEL});
}

static int substitute(void *context, const Term *term) {
    Expr *expr = context;
    switch (term->kind) {
    case TERM_NEIGHBOUR:
        expr->varies_by_channel = true;
        return tap_neighbour(expr, term);
    case TERM_CHANNEL:
        expr->names_a_channel = true;
        return tap_channel(expr, term->index);
    case TERM_OPERAND:
        return tap_operand(expr, term->index);
    case TERM_VARIABLE:
        expr->varies_by_channel |= term->index == VARIABLE_V || term->index == VARIABLE_CH;
        if (term->index == VARIABLE_CH && expr->channel != ALL_CHANNELS)
            return term_constant(&expr->formula.terms, expr->channel);
        return term->index == VARIABLE_V ? tap_image(expr, expr->material.data, (Tap){.channel = OWN_CHANNEL})
                                         : -1;
    default:
        return -1;
    }
}

/* An operand with several channels spreads a gray image over them. */
static Input spreading_input(Expr *expr, const Image *operand, Image *result, Shape *shape) {
    Image data = {expr->material.data, expr->in.traits};
    Input input = operand_input(expr->build, *operand, data);
    int channels = input.node->shape.channels, slices = shape_depth(data.node->shape);
    if (shape_depth(*shape) != slices && shape_pages(input.node->shape) > 1) {
        input.node = move_third_axis(&expr->build->graph, input.node, shape->along_time);
        if (shape_depth(input.node->shape) != slices)
            graph_fail(&expr->build->graph, "the operand's volumes have %d slices, but the image's have %d",
                       shape_depth(input.node->shape), slices);
        input.flat_pages = false; /* edge=valid drops slices from each volume */
    }
    if (channels > 1 && shape->channels > 1 && channels != shape->channels)
        graph_fail(&expr->build->graph, "one operand has %d channels, and another %d", shape->channels,
                   channels);
    if (channels > shape->channels) {
        shape->channels = channels;
        result->traits.colour.model = operand->traits.colour.model;
    }
    return input;
}

static Input narrowed(Input input, const Patch *patch, const Footprint *footprint) {
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        if (input.reach[axis].step != 0)
            input.reach[axis] =
                reach_window(footprint->offset[axis] + footprint->anchor[axis] + patch->low[axis],
                             patch->high[axis] - patch->low[axis] + 1);
    return input;
}

static void connect_inputs(Expr *expr, const Footprint *footprint, Image *result, Shape *shape) {
    Input *inputs = graph_alloc(&expr->build->graph, expr->patch_count, sizeof *inputs);
    /* Only now is the window known, and with it how far a constant edge must be weighted by alpha. */
    Footprint padded = *footprint;
    Material material = material_of(expr->build, expr->stage, expr->in, ALPHA_KEEP, &padded);
    for (int i = 0; i < expr->patch_count; i++) {
        const Patch *patch = &expr->patches[i];
        Node *node = patch->node == expr->material.data ? material.data : patch->node;
        inputs[i] = node ? narrowed(footprint_input(&padded, node, SAMPLE_F32), patch, &padded)
                         : narrowed(spreading_input(expr, patch->operand, result, shape), patch, footprint);
    }
    expr->material = material;
    for (Tap *tap = expr->taps; tap < expr->taps + expr->tap_count; tap++)
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            tap->at[axis] -= expr->patches[tap->input].low[axis];
    expr->formula.inputs = inputs;
    expr->formula.input_count = expr->patch_count;
    expr->formula.taps = expr->taps;
    expr->formula.footprint = footprint;
}

static void import_formula(Expr *expr, const Terms *parsed) {
    Build *build = expr->build;
    Graph *graph = &build->graph;
    expr->material = material_of(build, expr->stage, expr->in, ALPHA_KEEP, NULL);
    expr->formula = formula_begin(graph, &(ImageInfo){expr->in.node->shape, expr->in.traits},
                                  build_first_slice(build), parsed->count);
    expr->formula.spreads_nan = image_has_gaps(expr->in);
    expr->taps = graph_alloc(graph, parsed->count, sizeof(Tap));
    expr->patches = graph_alloc(graph, parsed->count, sizeof(Patch));
    expr->formula.terms.root = formula_import(graph, &expr->formula, parsed, substitute, expr);
    if (expr->patch_count == 0) /* the input is still read, so that a broken one is still a failure */
        tap_image(expr, expr->material.data, (Tap){0});
}

/* A formula such as (v0 - v3) / (v0 + v3) would give every channel the same value. */
static bool gives_one_channel(const Expr *expr) {
    return expr->names_a_channel && !expr->varies_by_channel && expr->material.mode != ALPHA_WEIGHTED;
}

static Node *formula_result(Expr *expr, const Footprint *footprint, Image *result) {
    Shape shape = footprint_shape(footprint, expr->material.data, SAMPLE_F32);
    if (expr->channel != ALL_CHANNELS) {
        shape.channels = 1;
    } else if (gives_one_channel(expr) && shape.channels > 1) {
        shape.channels = 1;
        traits_recolour(&result->traits, COLOUR_GRAY,
                        image_has_alpha(*result) && expr->material.mode == ALPHA_KEEP);
    }
    connect_inputs(expr, footprint, result, &shape);
    return formula_node(&expr->build->graph, "expression", shape, &expr->formula);
}

static Node *assembled(Expr *exprs, const Footprint *footprint, Image *result) {
    Graph *graph = &exprs->build->graph;
    int count = exprs->shared->count;
    ChannelSource *channels = graph_alloc(graph, (size_t)count, sizeof *channels);
    for (int i = 0; i < count; i++)
        channels[i].node = formula_result(&exprs[i], footprint, result);
    bool makes_alpha = arg_is(stage_arg(exprs->stage, "alpha"), "channel");
    traits_recolour(&result->traits, colour_of_count(count - makes_alpha),
                    image_has_alpha(*result) || makes_alpha);
    return move_channels(graph, channels, count);
}

static Conduct expr_conduct(Build *build, const Stage *stage, Image image) {
    (void)build, (void)image;
    const Arg *formulas = stage_arg(stage, "expression");
    const Terms *terms = formulas->expression;
    Conduct conduct = stage->filter->conduct;
    for (const Term *term = terms->terms; term < terms->terms + terms->count; term++)
        if (term->kind == TERM_CHANNEL && term->index > 0)
            conduct.channels = CHANNELS_JOINED;
    if (formulas->count > 1)
        conduct.channels = CHANNELS_REMADE;
    return conduct;
}

static bool reads_other_slices(const Arg *formulas) {
    for (const Terms *terms = formulas->expression; terms < formulas->expression + formulas->count; terms++)
        for (const Term *term = terms->terms; term < terms->terms + terms->count; term++)
            if (term->kind == TERM_NEIGHBOUR && term->index == AXIS_COUNT)
                return true;
    return false;
}

static Image build_expr(Build *build, const Stage *stage, Image in) {
    Graph *graph = &build->graph;
    const Arg *formulas = stage_arg(stage, "expression");
    Shared shared = {formulas->count,
                     graph_alloc(graph, (size_t)stage->arg_count, sizeof(Image)),
                     {{1, 1, 1}, .has_anchor = true}};
    if (reads_other_slices(formulas))
        build_use_slices(build, &in);
    Expr *exprs = graph_alloc(graph, (size_t)shared.count, sizeof *exprs);
    for (int i = 0; i < shared.count; i++) {
        exprs[i] = (Expr){build, stage, &shared, shared.count > 1 ? i : ALL_CHANNELS, in};
        import_formula(&exprs[i], &formulas->expression[i]);
    }
    Footprint footprint = footprint_of(build, stage, &shared.window, false, &in);
    Node *result = (shared.count > 1 ? assembled : formula_result)(exprs, &footprint, &in);
    in.node = material_finish(build, &exprs->material, result, &footprint);
    return in;
}

static bool prepare_expr(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *alpha = stage_arg(stage, "alpha");
    return stage_arg(stage, "expression")->count == 1 || !arg_is(alpha, "weighted") ||
           fail_at(error, alpha->excerpt, "expr: with several formulas, alpha is keep or channel");
}

static const Param expr_params[] = {
    {"expression", PARAM_EXPRESSION, .scope = SCOPE_PIXEL, .positional = true, .required = true,
     .help = "What to compute at every sample, or a formula for each channel, split by commas."},
    EDGE_PARAM,
    ALPHA_PARAM("keep"),
    {0},
};

const Filter expr_filter = {
    .name = "expr",
    .summary = "Compute a formula at every sample",
    .details =
        "v is the sample; v0, v1, ... are the pixel's channels; p(dx,dy) or p(dx,dy,dz) is a neighbour at a "
        "constant offset. Other names are x y z ch width height white pi nan, and each NAME=OPERAND of the "
        "stage: a number, an image file or a (pipeline). The operators are + - * / % ^ < <= > >= == != && || "
        "! ?: with C's precedence, on real numbers; ^ is power, right-associative and above unary minus, and "
        "% is fmod. The functions are abs min max clamp floor ceil round sqrt exp log log2 log10 pow sin cos "
        "tan asin "
        "acos atan atan2 tanh asinh hypot isnan, with angles in radians; min and max take two or more "
        "values, and skip NaN. "
        "In each of several formulas v is channel 0, and a colour operand gives the formula's own channel; "
        "three are RGB, "
        "and with alpha=channel the last is alpha. A hyperstack's channels form one pixel if there are "
        "several formulas, "
        "or one names v1 or higher. One formula that names v0, v1, ... and nothing else that differs between "
        "channels gives one channel. A missing sample is NaN, and so is a comparison with it: isnan(v) ? 0 : "
        "v fills it.",
    .example = "expr \"hypot(p(1,0) - p(-1,0), p(0,1) - p(0,-1))\"",
    .params = expr_params,
    .conduct = {EFFECT_CALCULATES, MISSING_SPREADS, .takes_channels_as_data = true},
    .conduct_on = expr_conduct,
    .takes_operands = true,
    .prepare = prepare_expr,
    .build = build_expr,
};
