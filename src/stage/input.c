#include "stage/input.h"

#include <string.h>

#include "nodes/chunks.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/channels.h"
#include "stage/colour.h"
#include "stage/orientation.h"
#include "stage/stored.h"

static void set_marker(const BuildOptions *options, Values *values) {
    if (options->ignores_no_data)
        values->no_data = (NoData){0};
    else if (options->no_data.exists)
        values->no_data = options->no_data;
    values->no_data.type = values->type;
}

/* The user speaks of the image as it is shown, and the scales are of the stored axes. */
static void set_spacing(const BuildOptions *options, Geometry *geometry) {
    bool is_turned = placement_is_transposed(&geometry->placement);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        Axis stored = is_turned && axis != AXIS_Z ? AXIS_Y - axis : axis;
        if (options->spacing[axis].spacing > 0) {
            geometry->stored[stored] = options->spacing[axis];
            geometry->has_given_spacing = true;
        }
    }
}

static bool works_along_time(const BuildOptions *options, Shape shape) {
    if (options->along == ALONG_DEFAULT || options->along == ALONG_C)
        return shape.slices == 1 && shape.frames > 1;
    return options->along == ALONG_T;
}

/* On the way to a store, boxes keep slabs narrow. Otherwise a slab spans its pages, and may take only part of
 * the memory. */
static Node *source_of(Build *build, Reader *reader, const Section *pages) {
    const BuildOptions *options = build->options;
    if (pages->chunk[AXIS_X] == 0)
        return graph_source(&build->graph, reader, pages);
    bool goes_to_store = !options->has_no_image && options->format->is_store;
    Node *node =
        chunk_source(&build->graph, reader, pages, goes_to_store ? SIZE_MAX : options->limits.memory / 4);
    /* The input is read before any other file. */
    if (!build->files)
        build->input_chunks = node->inputs->node;
    return node;
}

static Image read_image(Build *build, Reader *reader, int section, double white) {
    const BuildOptions *options = build->options;
    const Section *pages = reader_section(reader, section);
    Image image = {source_of(build, reader, pages), pages->info.traits};
    Traits *traits = &image.traits;
    image.node->shape.along_time = works_along_time(options, image.node->shape);
    traits->source.metadata = pages->metadata;
    if (white > 0)
        traits->values.white = white;
    if (build->reads_labels)
        traits->colour.gamma = 1;
    if (build->reads_labels || options->read.palettes == PALETTE_INDEXED)
        traits->values.quantity = QUANTITY_CLASSES;
    set_marker(options, &traits->values);
    if (!options->no_orient) {
        image = image_oriented(&build->graph, image, traits->geometry.orientation);
        traits->geometry.orientation = 1;
    }
    set_spacing(options, &traits->geometry);
    return build_is_linear(build, image) ? colour_transfer(build, image_decoded(build, image), true) : image;
}

static Image open_file(Build *build, const char *path, bool is_operand, double white) {
    Graph *graph = &build->graph;
    for (const OpenFile *open = build->files; open; open = open->next)
        if (strcmp(open->path, path) == 0 && open->is_labels == build->reads_labels)
            return open->image;
    OpenFile *open = graph_alloc(graph, 1, sizeof *open);
    ReadOptions options = build->options->read;
    if (is_operand)
        options.losses = (Losses){0};
    if (build->reads_labels)
        options.palettes = PALETTE_INDEXED;
    else if (options.palettes == PALETTE_APPLIED)
        options.palettes = PALETTE_RETAINED;
    *open = (OpenFile){build->files, path, build->reads_labels, reader_open(path, &options, graph->error)};
    if (!open->reader)
        graph_abort(graph);
    build->files = open;
    if (reader_section_count(open->reader) > 1)
        graph_fail(graph, "the pages of %s differ in size, type or colour", path);
    return open->image = read_image(build, open->reader, 0, white);
}

Image input_file(Build *build, const char *path, bool is_operand) {
    return open_file(build, path, is_operand, 0);
}

static Image as_bands(Build *build, Image image, const char *name) {
    if (image_has_alpha(image))
        graph_fail(&build->graph, "--along c cannot take the alpha of %s; `flatten` that file first", name);
    image = image_decoded(build, image);
    return image_has_channel_pages(image) ? image_with_channels_joined(&build->graph, image) : image;
}

static void check_fits(Graph *graph, Image first, Image other, const char *name) {
    Shape ours = first.node->shape, theirs = other.node->shape;
    if (ours.width != theirs.width || ours.height != theirs.height || ours.slices != theirs.slices ||
        shape_pages(ours) != shape_pages(theirs))
        graph_fail(graph, "--along c needs equal sizes, but this is %dx%dx%d and %s is %dx%dx%d", ours.width,
                   ours.height, shape_pages(ours), name, theirs.width, theirs.height, shape_pages(theirs));
    if (geometry_maps_disagree(&first.traits.geometry, &other.traits.geometry, ours))
        graph_fail(graph, "%s lies on another grid of the map, so its pixels are not this image's", name);
}

/* --stack --along c. Each file has a reader of its own, so that all stream side by side. */
static Image with_further_channels(Build *build, Image image) {
    Graph *graph = &build->graph;
    const BuildOptions *options = build->options;
    build_need_equal_pages(build, image.node);
    image = as_bands(build, image, graph->file);
    Values *values = &image.traits.values;
    for (int i = 0; i < options->channel_file_count; i++) {
        const char *name = options->channel_files[i];
        Image other = as_bands(build, open_file(build, name, true, options->white), name);
        check_fits(graph, image, other, name);
        image.node = move_join_channels(graph, image.node, other.node);
        /* Bands of different types keep their numbers, which only floats can promise. */
        if (other.traits.values.type != values->type)
            values->quantity = QUANTITY_FIGURES;
        if (!values->no_data.exists)
            values->no_data = other.traits.values.no_data;
    }
    values->bilevel = false;
    values_lower(values, VALUES_SELECTED);
    traits_recolour(&image.traits, colour_of_count(image.node->shape.channels), false);
    return image;
}

Image input_image(Build *build, Reader *reader, int section) {
    const Section *pages = reader_section(reader, section);
    build->input = pages->info.traits;
    build->input.source.metadata = pages->metadata;
    /* A calibration that makes floats of integers changes the type of a file that is replaced. */
    if (pages->value_scale.scale != 0 && pages->info.shape.type == SAMPLE_F32)
        build->input.values.type = pages->value_scale.stored_type;
    Image image = read_image(build, reader, section, build->options->white);
    return build->options->channel_file_count > 0 ? with_further_channels(build, image) : image;
}
