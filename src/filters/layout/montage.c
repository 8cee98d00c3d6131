/* montage and tile. */
#include <math.h>

#include "nodes/move.h"
#include "nodes/narrow.h"
#include "nodes/pointwise.h"
#include "stage/canvas.h"
#include "stage/profiles.h"

/* The first image, promoted to hold all of them. */
static Image common_kind(Build *build, const Image *images, int count) {
    Image model = images[0];
    for (int i = 1; i < count; i++) {
        Traits *ours = &model.traits, theirs = images[i].traits;
        if (image_colours(model) == 1 && image_colours(images[i]) > 1)
            ours->is_srgb = true;
        int colours = theirs.colour == COLOUR_CMYK ? 3 : image_colours(images[i]);
        model = image_promoted(build, model, theirs.colour == COLOUR_CMYK ? COLOUR_RGB : theirs.colour,
                               image_colours(model) == 1 ? colours : image_colours(model), theirs.has_alpha);
        if (sample_size(theirs.file_type) > sample_size(ours->file_type) || theirs.file_type == SAMPLE_S16) {
            ours->file_type = theirs.file_type == SAMPLE_S16 && ours->file_type != SAMPLE_U8 &&
                                      ours->file_type != SAMPLE_S16
                                  ? SAMPLE_F32
                                  : theirs.file_type;
            ours->white = theirs.white;
            ours->file_white = theirs.file_white;
        }
        ours->bilevel &= theirs.bilevel;
        ours->palette = palette_equal(ours->palette, theirs.palette) ? ours->palette : NULL;
    }
    return model;
}

static Kept kept_like(Build *build, Image image, Image model, SampleType type) {
    Graph *graph = &build->graph;
    image = image_in_profile_of(build, image, model);
    if (image_colours(image) > 1 && image_colours(image) != image_colours(model))
        graph_fail(graph, "one page has %d colour channels, and another %d", image_colours(model),
                   image_colours(image));
    image = image_promoted(build, image, model.traits.colour, image_colours(model), model.traits.has_alpha);
    float scale = (float)(model.traits.white / image.traits.white);
    if (image.node->shape.type != type || scale != 1)
        image.node =
            pointwise(graph, "match depths", POINT_AFFINE, image.node, NULL, (PointConstants){{scale, 0}});
    return build_evaluate(build, type == SAMPLE_F32 ? image.node : narrow_plainly(graph, image.node, type));
}

/* Returns the grid's length along `axis`. */
static double place_in_grid(Graph *graph, const Stage *stage, Cutting *cuttings, int count, int columns,
                            Axis axis) {
    int cells = axis == AXIS_X ? columns : ceil_div(count, columns),
        *sizes = graph_alloc(graph, (size_t)cells, sizeof *sizes);
    double *starts = graph_alloc(graph, (size_t)cells + 1, sizeof *starts),
           gap = stage_arg(stage, "gap")->axes[axis];
    for (int i = 0; i < count; i++) {
        int *size = &sizes[axis == AXIS_X ? i % columns : i / columns];
        *size = int_max(*size, shape_length(cuttings[i].from.shape, axis));
    }
    for (int cell = 0; cell < cells; cell++)
        starts[cell + 1] = starts[cell] + sizes[cell] + gap;
    for (int i = 0; i < count; i++) {
        int cell = axis == AXIS_X ? i % columns : i / columns;
        *(axis == AXIS_X ? &cuttings[i].x : &cuttings[i].y) =
            (int)fmin(starts[cell], MAX_SIDE) +
            place_within(stage_arg(stage, "at"), axis,
                         sizes[cell] - shape_length(cuttings[i].from.shape, axis));
    }
    return starts[cells] - gap;
}

static Image as_loose_pages(Build *build, Image image, Node *node) {
    image.node = node;
    image.traits.placement.is_lost = true;
    image.traits.is_volume = false;
    image.traits.folded_slices = 0;
    image.traits.animation = (Animation){0};
    build->total_pages = build->is_partial ? 0 : node->shape.slices;
    return image;
}

static Image build_montage(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const Image *images = build->run_count ? build->runs : &image;
    int runs = int_max(build->run_count, 1), count = 0;
    if (!build->run_count)
        build_need_equal_pages(build, image.node);
    Image model = common_kind(build, images, runs);
    Fill fill = fill_of(build, stage, &model);
    SampleType type = model.traits.file_type;
    for (int i = 0; i < runs; i++) {
        count += shape_pages(images[i].node->shape);
        type = images[i].node->shape.type == SAMPLE_F32 ? SAMPLE_F32 : type;
    }
    for (int i = 0; i < model.node->shape.channels; i++)
        type = sample_holds(type, fill.levels[i]) ? type : SAMPLE_F32;
    Cutting *cuttings = graph_alloc(graph, (size_t)count, sizeof *cuttings), *next = cuttings;
    for (int i = 0; i < runs; i++) {
        Kept kept = kept_like(build, images[i], model, type);
        for (int page = 0; page < shape_pages(kept.shape); page++)
            *next++ = (Cutting){kept, page};
    }
    const Arg *given = stage_arg(stage, "columns");
    int columns = int_min((int)(given->given ? given->number : ceil(sqrt(count))), count);
    double width = place_in_grid(graph, stage, cuttings, count, columns, AXIS_X),
           height = place_in_grid(graph, stage, cuttings, count, columns, AXIS_Y);
    graph_check_size(graph, width, height, 1);
    build->run_count = build->first_page = 0;
    build->is_partial = false;
    Shape shape = {(int)width, (int)height, model.node->shape.channels, 1, 1, 1, type};
    return as_loose_pages(build, model, kept_collage(graph, shape, cuttings, count, fill.levels));
}

static bool prepare_tile(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *size = stage_arg(stage, "size"), *overlap = stage_arg(stage, "overlap");
    if (size->count == AXIS_COUNT)
        return fail_at(error, size->place, "tile: SIZE is WxH");
    return (overlap->axes[AXIS_X] < size->axes[AXIS_X] && overlap->axes[AXIS_Y] < size->axes[AXIS_Y]) ||
           fail_at(error, overlap->place, "tile: overlap must be less than SIZE");
}

static Image build_tile(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    Shape shape = image.node->shape;
    int size[2], step[2], count[2];
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        size[axis] = int_min((int)stage_arg(stage, "size")->axes[axis], shape_length(shape, axis));
        step[axis] = (int)(stage_arg(stage, "size")->axes[axis] - stage_arg(stage, "overlap")->axes[axis]);
        count[axis] = ceil_div(shape_length(shape, axis) - size[axis], step[axis]) + 1;
    }
    graph_check_size(graph, size[AXIS_X], size[AXIS_Y],
                     (double)count[AXIS_X] * count[AXIS_Y] * shape_pages(shape));
    int each = count[AXIS_X] * count[AXIS_Y], pages = each * shape_pages(shape);
    Shift *corners = graph_alloc(graph, (size_t)pages, sizeof *corners);
    for (int i = 0; i < pages; i++)
        corners[i] = (Shift){int_min(i % count[AXIS_X] * step[AXIS_X], shape.width - size[AXIS_X]),
                             int_min(i % each / count[AXIS_X] * step[AXIS_Y], shape.height - size[AXIS_Y])};
    return as_loose_pages(build, image, move_tiles(graph, image.node, size, corners, each));
}

const Filter montage_filter = {
    .name = "montage",
    .summary = "Lay all pages out in a grid",
    .details = "A column is as wide, and a row as high, as its largest page. Pages that differ are promoted "
               "to colour, alpha and "
               "the greatest depth. Join files with --stack.",
    .example = "tile 32x32 | montage gap=4",
    .params =
        (const Param[]){
            {"columns", PARAM_INTEGER, .positional = true, .min = 1, .max = MAX_SIDE,
             .help = "How many; by default the grid is about square."},
            {"gap", PARAM_INTEGERS, .fallback = "0", .max = MAX_SIDE, .help = "Pixels between cells."},
            AT_PARAM("Where a page lies in its cell."),
            {"edge", PARAM_FILL, .fallback = "white", .choices = "zero", .help = "What fills the rest."},
            {0}},
    .fidelity = VALUES_MOVED,
    .gathers_runs = true,
    .build = build_montage,
};

const Filter tile_filter = {
    .name = "tile",
    .summary = "Cut each page into pages",
    .details = "Row by row. The last of a row or column moves back to end at the edge, and a smaller page "
               "gives smaller tiles.",
    .example = "tile 64x64 overlap=8",
    .params = (const Param[]){{"size", PARAM_INTEGERS, .positional = true, .required = true, .min = 1,
                               .max = MAX_SIDE, .help = "Of a tile."},
                              {"overlap", PARAM_INTEGERS, .fallback = "0", .max = MAX_SIDE,
                               .help = "Pixels that neighbours share."},
                              {0}},
    .fidelity = VALUES_MOVED,
    .prepare = prepare_tile,
    .build = build_tile,
};
