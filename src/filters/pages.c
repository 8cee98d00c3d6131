/* project and page. */
#include "base/sizes.h"
#include "filters/alpha.h"
#include "filters/move.h"
#include "filters/pointwise.h"
#include "simd/convolve.h"
#include "simd/extremes.h"

typedef enum { PROJECT_MAX, PROJECT_MIN, PROJECT_MEAN, PROJECT_SUM } Projection;

enum { SLICES_A_STEP = 4 };

static void run_projection(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    static const float ones[SLICES_A_STEP] = {1, 1, 1, 1};
    Projection projection = *(const Projection *)node->params;
    const ExtremeLoops *extremes = extreme_loops();
    for (int i = 0; i < tile_row_count(out); i++) {
        void *rows[SLICES_A_STEP];
        for (int z = 0; z < in->depth; z++)
            rows[z] = tile_rows(in, z, 0)[i];
        if (projection >= PROJECT_MEAN)
            convolve_loops()->across_rows(out->rows[i], out->width, rows, 1, in->type, ones, in->depth);
        else
            (projection == PROJECT_MIN ? extremes->least : extremes->greatest)[in->type](
                out->rows[i], (const void *const *)rows, in->depth, out->width);
    }
}

/* Whole pages at a time, so that the source is read in the order that it is stored. */
static Node *fewer_slices(Graph *graph, Node *node, Projection projection) {
    Shape shape = node->shape;
    shape.slices = ceil_div(shape.slices, SLICES_A_STEP);
    int *first = graph_alloc(graph, 2 * (size_t)shape.slices, sizeof *first), *last = first + shape.slices;
    for (int z = 0; z < shape.slices; z++) {
        first[z] = z * SLICES_A_STEP;
        last[z] = int_min(first[z] + SLICES_A_STEP, node->shape.slices) - 1;
    }
    Input input = input_of(node, loop_type(node, (Edge){0}));
    input.reach[AXIS_Z] = (Reach){.first = first, .last = last};
    shape.type = projection >= PROJECT_MEAN ? SAMPLE_F32 : input.type;
    Node *result = graph_node(graph, "combine slices", shape, run_projection,
                              graph_copy(graph, &projection, sizeof projection), 1, &input);
    result->whole = true;
    result->finite = node->finite;
    result->cost = SLICES_A_STEP;
    return result;
}

/* A tree holds only a few pages of each of its levels at once, and its sums lose few digits. */
static Node *projected(Graph *graph, Node *node, Projection projection) {
    double share = projection == PROJECT_MEAN ? 1.0 / node->shape.slices : 1;
    while (node->shape.slices > 1)
        node = fewer_slices(graph, node, projection);
    return pointwise_affine(graph, node, share, 0);
}

static Image build_project(Build *build, const Stage *stage, Image image) {
    static const AlphaMode alpha_modes[] = {ALPHA_CHANNEL, ALPHA_CHANNEL, ALPHA_WEIGHTED, ALPHA_KEEP};
    Projection projection = (Projection)stage_arg(stage, "method")->choice;
    build_use_slices(build, &image);
    AlphaSplit split = alpha_split(build, NULL, image, alpha_modes[projection]);
    if (split.alpha)
        split.alpha = projected(&build->graph, split.alpha, PROJECT_MAX);
    image.node = alpha_join(build, &split, projected(&build->graph, split.data, projection), NULL);
    image.traits.bilevel &= projection < PROJECT_MEAN;
    return image;
}

/* Whole time points, or whole slices of one, are still a hyperstack. Anything else is loose pages. */
static bool regroup(Shape *picked, Shape all, int first) {
    int count = picked->slices, channels = all.stack_channels, frame = channels * all.slices;
    bool whole_frames = first % frame == 0 && count % frame == 0;
    if (!whole_frames && (first % channels != 0 || count % channels != 0 || first % frame + count > frame))
        return false;
    picked->stack_channels = channels;
    picked->slices = whole_frames ? all.slices : count / channels;
    picked->frames = whole_frames ? count / frame : 1;
    return true;
}

static Image build_page(Build *build, const Stage *stage, Image image) {
    const Arg *range = stage_arg(stage, "range");
    Shape shape = image.node->shape;
    int first = (int)range->axes[0], last = (int)range->highs[0];
    int start = build->is_partial ? build->first_page : 0,
        total = build->is_partial ? build->total_pages : shape_pages(shape);
    if (last >= total)
        graph_fail(&build->graph, "there is no page %d: the image has %d, counted from 0", last, total);
    int from = int_max(first, start), count = int_min(last + 1, start + shape_pages(shape)) - from;
    if (count <= 0)
        build_drop_run(build);
    build->first_page = from - first;
    build->total_pages = last - first + 1;
    if (count < shape_pages(shape)) {
        image.node = move_pages(&build->graph, image.node, from - start, count);
        image.traits.is_volume &= regroup(&image.node->shape, shape, from - start);
    }
    return image;
}

const Filter project_filter = {
    .name = "project",
    .summary = "Combine all slices into one",
    .details = "Holds only a few slices at a time. A hyperstack gives one page for each channel and time "
               "point. max and min skip NaN. With alpha, mean weights by it, and sum keeps the greatest. A "
               "sum usually needs -d float.",
    .example = "project max",
    .params = (const Param[]){{"method", PARAM_CHOICE, .positional = true, .required = true,
                               .choices = "max|min|mean|sum", .help = "What to take along z."},
                              {0}},
    .selects = true,
    .build = build_project,
};

const Filter page_filter = {
    .name = "page",
    .summary = "Keep one page, or a range of pages",
    .details = "Pages count as the file stores them: in a hyperstack, channels first, then slices, then time "
               "points. They may differ in size. It is an error to ask for one past the last.",
    .example = "page 0",
    .params = (const Param[]){{"range", PARAM_RANGE, .positional = true, .required = true, .max = MAX_SIDE,
                               .help = "The first and the last to keep, counted from 0."},
                              {0}},
    .selects = true,
    .build = build_page,
};
