/* median and rank. */
#include "nodes/rank/rank.h"

#include "base/sizes.h"
#include "stage/alpha.h"

static Image build_rank(Build *build, const Stage *stage, Image image) {
    RankWindow window = *(const RankWindow *)stage->prepared;
    window.footprint = footprint_of(build, stage, stage_arg(stage, "window")->kernel, false, &image);
    AlphaSplit split = alpha_split_window(build, stage, image, ALPHA_CHANNEL, &window.footprint);
    window.type = loop_type(split.data, window.footprint.edge);
    image.node = alpha_join(build, &split, ranked(&build->graph, split.data, &window), &window.footprint);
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
        return fail_at(error, shape->place, "WINDOW has no cell: all are 0");
    window->cells = (size_t)window->count < box ? cells : NULL;
    /* The nudge keeps a product that is whole in decimals, such as 375 * 18.4%, from falling just short. */
    double index = window->count * (percent ? percent->number : 50) / 100 * (1 + 1e-15);
    window->rank = int_min(window->count - 1, (int)index);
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
        "n is even. NaN sorts above every number, so it is the result only where it fills half the window.",
    .example = "median 3",
    .params =
        (const Param[]){WINDOW_PARAM, ANCHOR_PARAM, EDGE_PARAM, ALPHA_PARAM("channel"), HEADER_PARAM, {0}},
    .fidelity = VALUES_SELECTED,
    .prepare = prepare_rank,
    .build = build_rank,
};

const Filter rank_filter = {
    .name = "rank",
    .summary = "A percentile of the values in a window",
    .details = "Of the window's n values, sorted, the one at index min(n - 1, floor(n * PERCENT / 100)). NaN "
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
    .fidelity = VALUES_SELECTED,
    .prepare = prepare_rank,
    .build = build_rank,
};
