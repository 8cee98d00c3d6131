#include "stage/result.h"

#include <math.h>
#include <string.h>

#include "nodes/move.h"
#include "stage/canvas.h"
#include "stage/colour.h"
#include "stage/depth.h"
#include "stage/gaps.h"
#include "stage/profiles.h"
#include "stage/stored.h"

static bool keeps_type(Graph *graph, Storage storage, const Values *values) {
    SampleType type = storage_type(graph, storage, values);
    return storage.depth != DEPTH_1 && type == values->type && !storage_rescales(storage, values, type);
}

static bool has_room_for_palette(Graph *graph, Storage storage, Image image) {
    const Format *format = storage.format;
    return image.traits.colour.palette->count <= format->most_palette_colours && image_colours(image) == 1 &&
           (format->holds_alpha_beside_palette || !image_has_alpha(image)) &&
           keeps_type(graph, storage, &image.traits.values);
}

static bool loses_palette_alpha(Storage storage, const Palette *palette) {
    return palette_has_alpha(palette) && !storage.format->holds_palette_alpha;
}

/* Whether the file can take the samples in the form that the input stored them in. */
static bool takes_as_stored(Build *build, Storage storage, Image image) {
    const Format *format = storage.format;
    const Traits *traits = &image.traits;
    if (image_has_gaps(image) && build->options->no_data_out.exists)
        return false;
    if (traits->values.wide != WIDE_NONE)
        return format->holds_wide_samples && storage.depth == DEPTH_DEFAULT;
    if (image_has_gaps(image) && !(format_marks_missing(format, traits->values.type) &&
                                   keeps_type(&build->graph, storage, &traits->values) &&
                                   sample_holds(traits->values.type, traits->values.no_data.value)))
        return false;
    if (image_needs_srgb_for(image, format))
        return false;
    const Palette *palette = traits->colour.palette;
    return !palette || traits->colour.palette_use != PALETTE_RETAINED ||
           (has_room_for_palette(&build->graph, storage, image) && !loses_palette_alpha(storage, palette));
}

/* For a lookup table, and for what --indexed read. Leaves the palette in the traits only if the file is to
 * hold it. */
static Image with_palette_settled(Build *build, Storage storage, Image image) {
    const Format *format = storage.format;
    Colouring *colour = &image.traits.colour;
    const Values *values = &image.traits.values;
    if (!colour->palette || colour->palette_use == PALETTE_RETAINED)
        return image;
    bool stays = false;
    if (colour->palette_use == PALETTE_VIEW && image_colours(image) == 1) {
        stays = format->holds_lookup_table && storage.depth != DEPTH_1;
        bool shows_colours = !format->holds_real_numbers || !values_need_floats(values);
        if (!stays && values->type == SAMPLE_U8 && !format->is_text && shows_colours)
            return image_in_palette_colours(build, image);
    } else if (colour->palette_use == PALETTE_INDEXED) {
        stays = values->fidelity >= VALUES_SELECTED && has_room_for_palette(&build->graph, storage, image);
        if (stays && loses_palette_alpha(storage, colour->palette))
            loss_report(&build->options->read.losses, LOSS_OF_EXTRAS, build->graph.file,
                        "the palette's transparency, which %s cannot hold", format->title);
    }
    if (!stays)
        colour->palette = NULL;
    return image;
}

/* A picture format shows missing pixels as clear, and a format for numbers marks them. */
static Image with_gaps_settled(Build *build, Storage storage, Image image) {
    Values *values = &image.traits.values;
    NoData given = build->options->no_data_out;
    bool may_have_nan = image.node->bounds.may_be_nan && !values_name_classes(values);
    if (given.exists && !image_has_gaps(image) && may_have_nan)
        values->no_data = (NoData){true, NAN, SAMPLE_F32, .is_decoded = true};
    if (storage.format->holds_real_numbers || storage.depth == DEPTH_1 || given.exists)
        return image;
    return image_with_gaps_clear(build, image);
}

static Image with_hidden_colour_erased(Graph *graph, Image image) {
    const Palette *palette = image.traits.colour.palette;
    if (!palette || !palette_has_alpha(palette))
        return palette ? image : image_without_hidden_colour(graph, image);
    Palette *erased = palette_copy(&graph->arena, palette);
    if (!erased)
        graph_fail(graph, "out of memory");
    for (int i = 0; i < erased->count; i++)
        if (erased->colours[i][3] == 0)
            memset(erased->colours[i], 0, sizeof erased->colours[i]);
    image.traits.colour.palette = erased;
    return image;
}

static void refuse_to_blur_classes(Graph *graph, const Format *format, const Values *values) {
    bool is_lossy = format->usual_quality > 0 && !(format->compressions >> COMPRESSION_LOSSLESS & 1);
    if (is_lossy && values_name_classes(values))
        graph_fail(
            graph,
            "%s is lossy, and would change the %s; write a PNG or TIFF, or show them with `colormap labels`",
            format->title, values->quantity == QUANTITY_LABELS ? "labels" : "labels that --indexed reads");
}

/* A file that is replaced keeps its sample type, unless -d names another. */
static void keep_replaced_type(Build *build, Storage *storage, Image image) {
    const Values *old = &build->input.values;
    if (storage->depth != DEPTH_DEFAULT)
        return;
    bool is_gray = image.node->shape.channels == 1 && image.traits.values.quantity != QUANTITY_LABELS;
    SampleType type = storage_type(&build->graph, *storage, &image.traits.values);
    SampleType old_type = old->type == SAMPLE_U16 && !storage->format->holds_16_bits ? SAMPLE_U8 : old->type;
    if (old->bilevel && is_gray && type == SAMPLE_U8) {
        if (!image.traits.values.bilevel)
            storage->depth = DEPTH_1;
    } else if (type != old_type || old->bilevel) {
        static const char *const depths[] = {
            [SAMPLE_U8] = "8", [SAMPLE_U16] = "16", [SAMPLE_S16] = "s16", [SAMPLE_F32] = "float"};
        const char *way_out = graph_text(
            &build->graph, "give -d %s for the result's own, or -d %s to keep it, or write another file",
            depths[type], old->bilevel ? "1" : depths[old_type]);
        loss_submit(&build->options->read.losses,
                    (Loss){LOSS_OF_MEANING, build->graph.file, "its sample type", way_out});
    }
}

static Image made_to_fit(Build *build, Storage storage, Image image) {
    const Format *format = storage.format;
    if (!takes_as_stored(build, storage, image))
        image = image_decoded(build, image);
    if (image.traits.values.wide != WIDE_NONE)
        return image;
    image = with_palette_settled(build, storage, with_gaps_settled(build, storage, image));
    if (image_needs_srgb_for(image, format))
        image = image_in_srgb(build, image);
    if (storage.depth == DEPTH_1 || !format->holds_alpha)
        image = image_flattened(build, image, build->options->background);
    if (storage.depth == DEPTH_1)
        image = colour_to_gray(build, image);
    return build_is_linear(build, image) ? colour_transfer(build, image, false) : image;
}

/* Each channel becomes pages of its own, and all of one channel's come before the next one's. The shape
 * counts the channels as a hyperstack's, though its pages are no longer in that order. */
static Image as_planes(Graph *graph, const Format *format, Image image) {
    Shape from = image.node->shape, to = from;
    Colouring *colour = &image.traits.colour;
    if (format->holds_rgb_pixels && colour->model == COLOUR_RGB && from.type == SAMPLE_U8 &&
        from.stack_channels == 1)
        return image;
    to.channels = wide_parts(image.traits.values.wide);
    int each = from.channels / to.channels, volume = from.slices * from.frames;
    graph_check_size(graph, to.width, to.height, (double)shape_pages(from) * each);
    to.stack_channels *= each;
    if (to.stack_channels == 1)
        return image;
    int *pages = graph_alloc(graph, (size_t)shape_pages(to), sizeof *pages);
    int *planes = graph_alloc(graph, (size_t)shape_pages(to), sizeof *planes);
    for (int page = 0; page < shape_pages(to); page++) {
        int channel = page / volume;
        pages[page] = page % volume * from.stack_channels + channel / each;
        planes[page] = channel % each * to.channels;
    }
    image.node = move_planes(graph, image.node, to, pages, planes);
    traits_recolour(&image.traits, COLOUR_GRAY, false);
    return image;
}

Result *build_result(Build *build, const Stage *stage, const char *path, const Format *format, Depth depth,
                     Image image) {
    Graph *graph = &build->graph;
    Result **end = &build->results;
    while (*end)
        end = &(*end)->next;
    Result *result = graph_alloc(graph, 1, sizeof *result);
    *result = (Result){.stage = stage, .path = path, .format = format};

    Storage storage = {format, format->is_bilevel ? DEPTH_1 : depth,
                       .replaces = !stage && build->options->replaces, .is_save = stage};
    Values before = image.traits.values;
    refuse_to_blur_classes(graph, format, &before);
    if (storage.replaces && before.wide == WIDE_NONE)
        keep_replaced_type(build, &storage, image);
    image = made_to_fit(build, storage, image);
    Values fitted = image.traits.values;
    image = image_narrowed(build, storage, image, &result->counts);
    if (build->options->strips || image.traits.colour.erases_hidden)
        image = with_hidden_colour_erased(graph, image);
    if (format->stores_planes)
        image = as_planes(graph, format, image);
    const Values *after = &image.traits.values;
    if (after->no_data.exists && !isnan(after->no_data.value) && !format->holds_no_data &&
        !build->options->no_data_out.exists)
        build_warn(build, "%s has no tag for missing samples, which are written as %g; a TIFF has",
                   format->title, after->no_data.value);

    image.traits.values.quantity = before.quantity;
    result->node = image.node;
    result->info = (ImageInfo){image.node->shape, image.traits};
    result->changes_depth =
        after->type != fitted.type || after->white != fitted.white || storage.depth == DEPTH_1;
    result->is_sensitive = before.quantity == QUANTITY_MEASURES && !format->holds_real_numbers;
    return *end = result;
}
