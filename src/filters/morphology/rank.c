/* median and rank. */
#include "nodes/rank/rank.h"

#include "base/sizes.h"
#include "stage/material.h"

/* Mends the colours of `usual` where a window holds something that takes no part. */
static Node *ranked_again(Build *build, const Material *material, Node *usual, const RankWindow *window) {
    Graph *graph = &build->graph;
    Traits layout = {.colour.has_alpha = material->has_alpha && material->mode == ALPHA_CHANNEL};
    Image result = {usual, layout};
    Node *colours = image_colour_channels(graph, (Image){material_with_gaps(build, material), layout});
    bool whole_pixels = !material->data->bounds.may_be_nan;
    Node *mended =
        ranked_among_present(graph, colours, whole_pixels, image_colour_channels(graph, result), window);
    return image_with_colours(graph, result, mended).node;
}

/* The same where only clear pixels take no part, and whole numbers can stay what they are. */
static Node *ranked_beside_clear(Graph *graph, const Material *material, Node *usual,
                                 const RankWindow *window) {
    Traits layout = {.colour.has_alpha = true};
    Image result = {usual, layout};
    Node *colours = image_colour_channels(graph, (Image){material->data, layout});
    Node *mended =
        ranked_among_covered(graph, colours, material->cover, image_colour_channels(graph, result), window);
    return image_with_colours(graph, result, mended).node;
}

static Image build_rank(Build *build, const Stage *stage, Image image) {
    RankWindow window = *(const RankWindow *)stage->prepared;
    window.footprint = footprint_of(build, stage, stage_arg(stage, "window")->kernel, false, &image);
    Material material = material_of(build, stage, image, ALPHA_CHANNEL, &window.footprint);
    material.keeps_selected_colour = true;
    window.type = loop_type(material.data, window.footprint.edge);
    Node *result = ranked(&build->graph, material.data, &window);
    if (material.cover && !material.has_gaps && window.type != SAMPLE_F32) {
        result = ranked_beside_clear(&build->graph, &material, result, &window);
        material.cover = NULL; /* no filler is left to remove */
    } else if (material_leaves_out(&material)) {
        result = ranked_again(build, &material, result, &window);
    }
    image.node = material_finish(build, &material, result, &window.footprint);
    return image;
}

static bool prepare_rank(Stage *stage, Arena *arena, Error *error) {
    const Arg *shape = stage_arg(stage, "window"), *percent = stage_arg(stage, "percent");
    const double *weights = shape->kernel->cells;
    size_t box = kernel_cell_count(shape->kernel);
    RankWindow *window = arena_alloc(arena, 1, sizeof *window);
    bool *cells = arena_alloc(arena, weights ? box : 1, sizeof *cells);
    if (!window || !cells)
        return fail_memory(error);
    window->count = weights ? 0 : (int)box;
    for (size_t i = 0; weights && i < box; i++)
        window->count += cells[i] = weights[i] != 0;
    if (window->count == 0)
        return fail_at(error, shape->excerpt, "WINDOW has no cell: all are 0");
    window->cells = (size_t)window->count < box ? cells : NULL;
    window->share = rank_share(percent ? percent->number : 50);
    window->rank = int_min(window->count - 1, (int)(window->count * window->share));
    stage->prepared = window;
    return window_prepare(stage, arena, error);
}

#define WINDOW_PARAM                                                                                         \
    { "window", PARAM_WINDOW, .positional = true, .required = true, .help = "The neighbourhood." }

const Filter median_filter = {
    .name = "median",
    .summary = "Middle value in a window: removes specks and keeps edges",
    .details =
        "Of the window's n values, sorted, the one at index floor(n/2): the upper of the two middle ones if "
        "n is even. A NaN that is not a missing sample sorts above every number, so it is the result only "
        "where it fills half the window.",
    .example = "median 3",
    .params =
        (const Param[]){WINDOW_PARAM, ANCHOR_PARAM, EDGE_PARAM, ALPHA_PARAM("channel"), HEADER_PARAM, {0}},
    .conduct = {EFFECT_SELECTS, MISSING_LEFT_OUT},
    .prepare = prepare_rank,
    .build = build_rank,
};

const Filter rank_filter = {
    .name = "rank",
    .summary = "A percentile of the values in a window",
    .details = "Of the window's n values, sorted, the one at index min(n - 1, floor(n * PERCENT / 100)). A "
               "NaN that is not a missing sample "
               "sorts above every number.",
    .example = "rank disk:3 20",
    .params = (const Param[]){WINDOW_PARAM,
                              {"percent", PARAM_PERCENT, .positional = true, .required = true, .max = 100,
                               .help = "0 is the least value, 50 the median and 100 the greatest."},
                              ANCHOR_PARAM,
                              EDGE_PARAM,
                              ALPHA_PARAM("channel"),
                              HEADER_PARAM,
                              {0}},
    .conduct = {EFFECT_SELECTS, MISSING_LEFT_OUT},
    .prepare = prepare_rank,
    .build = build_rank,
};
