#include "base/sizes.h"
#include "nodes/move.h"
#include "stage/hyperstack.h"

/* Whole time points, or whole slices, are still a hyperstack. Anything else is loose pages. */
static bool regroup(Build *build, Shape *picked, Shape all, int first) {
    int count = picked->slices, channels = all.stack_channels, frame = channels * all.slices;
    bool whole_frames = first % frame == 0 && count % frame == 0;
    if (first % channels != 0 || count % channels != 0) {
        if (count > 1)
            build_warn(build,
                       "the range splits the %d channels of a slice, which are now loose pages; pick "
                       "slices with z= or time points with t=",
                       channels);
        return false;
    }
    if (!whole_frames && first % frame + count > frame)
        build_warn(build, "the range runs across time points, whose slices are now one volume; pick slices "
                          "with z= or time points with t=");
    picked->stack_channels = channels;
    picked->slices = whole_frames ? all.slices : count / channels;
    picked->frames = whole_frames ? count / frame : 1;
    return true;
}

static void check_range(Graph *graph, const Arg *range, int total, const char *unit) {
    if (range->highs[0] >= total)
        graph_fail(graph, "there is no %s %.0f: the image has %d, counted from 0", unit, range->highs[0],
                   total);
}

static int range_count(const Arg *range) {
    return (int)(range->highs[0] - range->axes[0]) + 1;
}

static Image picked_pages(Build *build, const Arg *range, Image image) {
    Shape shape = image.node->shape;
    int first = (int)range->axes[0], start = build_first_slice(build);
    check_range(&build->graph, range, build->is_partial ? build->total_pages : shape_pages(shape), "page");
    int from = int_max(first, start),
        count = int_min(first + range_count(range), start + shape_pages(shape)) - from;
    if (count <= 0)
        build_drop_run(build);
    build->first_page = from - first;
    build->total_pages = range_count(range);
    if (image.traits.animation.count == shape_pages(shape))
        image.traits.animation =
            (Animation){image.traits.animation.delays + from - start, count, image.traits.animation.plays};
    if (count < shape_pages(shape)) {
        image.node = move_pages(&build->graph, image.node, from - start, count);
        image.traits.is_volume &= regroup(build, &image.node->shape, shape, from - start);
    }
    return image;
}

static Node *picked_along_axes(Build *build, const Arg *z, const Arg *t, Node *node) {
    Graph *graph = &build->graph;
    build_need_equal_pages(build, node);
    if (t->given) {
        check_range(graph, t, node->shape.frames, "time point");
        node = hyperstack_frames(graph, node, (int)t->axes[0], range_count(t));
    }
    if (z->given) {
        check_range(graph, z, node->shape.slices, "slice");
        node = move_along(graph, node, AXIS_Z, (int)z->axes[0], 1, range_count(z), (Edge){0});
    }
    return node;
}

static Image build_page(Build *build, const Stage *stage, Image image) {
    const Arg *range = stage_arg(stage, "range");
    image = hyperstack_unfolded(&build->graph, image);
    if (range->given)
        image = picked_pages(build, range, image);
    else
        image.node = picked_along_axes(build, stage_arg(stage, "z"), stage_arg(stage, "t"), image.node);
    return hyperstack_folded(build, image);
}

static bool prepare_page(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *range = stage_arg(stage, "range");
    bool names_axes = stage_arg(stage, "z")->given || stage_arg(stage, "t")->given;
    if (range->given && names_axes)
        return fail_at(error, range->place, "page: give RANGE, or z= and t=, but not both");
    return range->given || names_axes ||
           fail_at(error, range->place, "page: RANGE is missing, as in: page 0");
}

const Filter page_filter = {
    .name = "page",
    .summary = "Keep some pages, slices or time points",
    .details =
        "In a hyperstack, pages count channels first, then slices, then time points; z= and t= keep all "
        "channels. Pages may differ in size. It is an error to ask for one past the last.",
    .example = "page 0",
    .params =
        (const Param[]){
            {"range", PARAM_RANGE, .positional = true, .max = MAX_SIDE,
             .help = "The first and the last page to keep, counted from 0."},
            {"z", PARAM_RANGE, .max = MAX_SIDE, .help = "The slices to keep; by default all."},
            {"t", PARAM_RANGE, .max = MAX_SIDE, .help = "The time points to keep; by default all."},
            {0}},
    .fidelity = VALUES_MOVED,
    .prepare = prepare_page,
    .build = build_page,
};
