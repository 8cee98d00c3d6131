/* tile and untile. */
#include <string.h>

#include "nodes/geometry/seams.h"
#include "nodes/move.h"
#include "stage/build.h"
#include "stage/material.h"

static bool prepare_tile(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *size = stage_arg(stage, "size"), *overlap = stage_arg(stage, "overlap");
    if (size->count == AXIS_COUNT)
        return fail_at(error, size->excerpt, "tile: SIZE is WxH");
    return (overlap->axes[AXIS_X] < size->axes[AXIS_X] && overlap->axes[AXIS_Y] < size->axes[AXIS_Y]) ||
           fail_at(error, overlap->excerpt, "tile: overlap must be less than SIZE");
}

/* Each tile lies at its own corner of the page that it was cut from, and so has its own georeference. */
static void place_tiles(Graph *graph, Geometry *geometry, const Shift *corners, int count, int each) {
    double(*offsets)[2] = graph_alloc(graph, (size_t)count, sizeof *offsets);
    for (int i = 0; i < count; i++) {
        Placement page = placement_of_page(&geometry->placement, i / each);
        placement_trace(&page, (double[]){corners[i].x, corners[i].y}, offsets[i]);
        for (int axis = AXIS_X; axis <= AXIS_Y; axis++)
            offsets[i][axis] -= geometry->placement.origin[axis];
    }
    geometry->placement.page_offsets = (const double(*)[2])offsets;
    geometry->cohesion = PAGES_LOOSE;
}

static Image build_tile(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    Shape shape = image.node->shape;
    const double *asked = stage_arg(stage, "size")->axes, *overlap = stage_arg(stage, "overlap")->axes;
    TileRow across = tile_row(shape.width, (int)asked[AXIS_X], (int)overlap[AXIS_X]);
    TileRow down = tile_row(shape.height, (int)asked[AXIS_Y], (int)overlap[AXIS_Y]);
    int size[] = {across.size, down.size};
    graph_check_size(graph, across.size, down.size, (double)across.count * down.count * shape_pages(shape));
    int each = across.count * down.count, pages = each * shape_pages(shape);
    Shift *corners = graph_alloc(graph, (size_t)pages, sizeof *corners);
    for (int i = 0; i < pages; i++)
        corners[i] = (Shift){tile_start(across, i % across.count), tile_start(down, i % each / across.count)};
    image.node = move_tiles(graph, image.node, size, corners, each);
    place_tiles(graph, &image.traits.geometry, corners, pages, each);
    image.traits.source.animation = (Animation){0};
    build->total_pages = build->is_partial ? 0 : pages;
    return image;
}

static bool prepare_untile(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *size = stage_arg(stage, "size");
    return size->count < AXIS_COUNT || fail_at(error, size->excerpt, "untile: SIZE is WxH");
}

/* Tiles that each have their own georeference are sections of their own. */
static Image gathered_as_stack(Build *build) {
    Graph *graph = &build->graph;
    const KeptImage *first = build->gathered;
    Shape shape = first->kept.shape;
    int pages = 0;
    for (const KeptImage *part = first; part < first + build->gathered_count; part++) {
        Shape own = part->kept.shape;
        if (own.width != shape.width || own.height != shape.height || own.channels != shape.channels ||
            own.type != shape.type)
            graph_fail(graph,
                       "page %d differs from the first in size, channels or type, and tiles are all alike",
                       pages);
        pages += shape_pages(own);
    }
    Kept stack = kept_new(graph, shape_as_plain_stack(shape, pages));
    char *next = stack.samples;
    for (const KeptImage *part = first; part < first + build->gathered_count; part++) {
        size_t bytes = shape_row_bytes(shape) * shape.height * shape_pages(part->kept.shape);
        next = (char *)memcpy(next, part->kept.samples, bytes) + bytes;
    }
    build->gathered_count = 0;
    return (Image){kept_node(graph, stack), first->traits};
}

static TileRow row_to_join(Graph *graph, const Stage *stage, Shape tile, Axis axis) {
    int length = (int)stage_arg(stage, "size")->axes[axis],
        overlap = (int)stage_arg(stage, "overlap")->axes[axis];
    int size = shape_length(tile, axis);
    if (size > length)
        graph_fail(graph, "the tiles are %dx%d, which is larger than SIZE; give the size of the whole image",
                   tile.width, tile.height);
    if (size < length && overlap >= size)
        graph_fail(graph, "overlap must be less than the tiles, which are %dx%d", tile.width, tile.height);
    return tile_row(length, size, size < length ? overlap : 0);
}

/* The whole lies where its first tile does. */
static void place_whole(Geometry *geometry, int each, int count) {
    const double(*offsets)[2] = geometry->placement.page_offsets;
    geometry->placement = placement_of_page(&geometry->placement, 0);
    for (int page = each; offsets && page < count; page += each)
        geometry->placement.is_lost |=
            offsets[page][AXIS_X] != offsets[0][AXIS_X] || offsets[page][AXIS_Y] != offsets[0][AXIS_Y];
    geometry->cohesion = PAGES_LOOSE;
}

static Image build_untile(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    if (build->gathered_count)
        image = gathered_as_stack(build);
    else
        build_need_equal_pages(build, image.node);
    Shape tile = image.node->shape;
    TileRow across = row_to_join(graph, stage, tile, AXIS_X), down = row_to_join(graph, stage, tile, AXIS_Y);
    graph_check_size(graph, across.length, down.length, 1);
    int count = shape_pages(tile);
    if (count % ((int64_t)across.count * down.count) != 0)
        graph_fail(graph,
                   "%dx%d takes %d by %d tiles of %dx%d, but there are %d; give the overlap= that `tile` "
                   "had, and join files with --stack",
                   across.length, down.length, across.count, down.count, tile.width, tile.height, count);
    image.node = move_pages(graph, image.node, 0, 1, shape_as_plain_stack(tile, count));
    bool picks = values_name_classes(&image.traits.values);
    Material material = material_of(build, stage, image, picks ? ALPHA_CHANNEL : ALPHA_WEIGHTED, NULL);
    Node *rows = tiles_joined(graph, material.data, AXIS_X, across, picks);
    image.node = material_finish(build, &material, tiles_joined(graph, rows, AXIS_Y, down, picks), NULL);
    place_whole(&image.traits.geometry, across.count * down.count, count);
    image.traits.source.animation = (Animation){0};
    build->first_page = 0;
    build->total_pages = shape_pages(image.node->shape);
    build->is_partial = false;
    return image;
}

static Conduct untile_conduct(Build *build, const Stage *stage, Image image) {
    const Values *values = build->gathered_count ? &build->gathered->traits.values : &image.traits.values;
    return values_name_classes(values) ? (Conduct){EFFECT_SELECTS, MISSING_SKIPPED} : stage->filter->conduct;
}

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
    .conduct = {EFFECT_MOVES, MISSING_STAYS},
    .counts_by_size = true,
    .prepare = prepare_tile,
    .build = build_tile,
};

const Filter untile_filter = {
    .name = "untile",
    .summary = "Join the pages that tile made",
    .details = "Where tiles overlap, each weighs as much as the pixel is far from its edges, which hides the "
               "seams. Labels are not "
               "blended, but taken from the heaviest tile. The tiles of several pages give several pages.",
    .example = "crop 64x64 | tile 32x32 overlap=8 | normalize | untile 64x64 overlap=8",
    .params = (const Param[]){{"size", PARAM_INTEGERS, .positional = true, .required = true, .min = 1,
                               .max = MAX_SIDE, .help = "Of the whole image."},
                              {"overlap", PARAM_INTEGERS, .fallback = "0", .max = MAX_SIDE,
                               .help = "Pixels that neighbours share, as for tile."},
                              {0}},
    .conduct = {EFFECT_AVERAGES, MISSING_SKIPPED},
    .conduct_on = untile_conduct,
    .gathers_sections = true,
    .prepare = prepare_untile,
    .build = build_untile,
};
