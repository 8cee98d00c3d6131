#include "stage/result.h"

#include <math.h>

#include "nodes/lookup.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/colour.h"
#include "stage/hyperstack.h"

static SampleType stored_type(Graph *graph, const Format *format, Depth depth, SampleType own) {
    static const SampleType types[] = {[DEPTH_1] = SAMPLE_U8,
                                       [DEPTH_8] = SAMPLE_U8,
                                       [DEPTH_16] = SAMPLE_U16,
                                       [DEPTH_S16] = SAMPLE_S16,
                                       [DEPTH_FLOAT] = SAMPLE_F32};
    SampleType type = depth == DEPTH_DEFAULT ? own : types[depth];
    if (format->is_text)
        return SAMPLE_F32;
    if ((type == SAMPLE_F32 || type == SAMPLE_S16) && !format->holds_real_numbers)
        graph_fail(graph,
                   "%s cannot hold %s samples: write a TIFF, or give -d 8%s, with `normalize` as the last "
                   "stage to bring the values into range",
                   format->name, type == SAMPLE_F32 ? "float" : "signed",
                   format->holds_16_bits ? " or -d 16" : "");
    if (type == SAMPLE_U16 && !format->holds_16_bits && depth != DEPTH_DEFAULT)
        graph_fail(graph, "%s cannot hold 16-bit samples: write a PNG or TIFF", format->name);
    return type == SAMPLE_U16 && !format->holds_16_bits ? SAMPLE_U8 : type;
}

static Image in_palette_colours(Graph *graph, Image image) {
    Traits *traits = &image.traits;
    const Palette *palette = traits->palette;
    bool adds_alpha = palette_has_alpha(palette);
    int channels = adds_alpha ? 4 : traits->palette_use == PALETTE_VIEW && palette_is_gray(palette) ? 1 : 3;
    Node *indices = narrow_plainly(graph, move_channel_range(graph, image.node, 0, 1), traits->file_type);
    Node *colours = lookup_colours(graph, indices, palette, channels);
    image.node = traits->has_alpha
                     ? move_join_channels(graph, colours, move_channel_range(graph, image.node, 1, 1))
                     : colours;
    traits->colour = channels == 1 ? COLOUR_GRAY : COLOUR_RGB;
    traits->has_alpha |= adds_alpha;
    traits->file_type = SAMPLE_U8;
    traits->white = UINT8_MAX;
    traits->palette = NULL;
    traits->no_data.exists = false;
    traits_lower(traits, VALUES_COMPUTED);
    return image;
}

/* Leaves the palette in the traits only if the file is to hold it. */
static Image with_palette_settled(Build *build, Result *result, Depth depth, Image image) {
    const Format *format = result->format;
    Traits *traits = &image.traits;
    const Palette *palette = traits->palette;
    if (!palette)
        return image;
    bool is_tiff = format->metadata.tiff_fields;
    bool fits = palette->count <= format->most_palette_colours && depth != DEPTH_1 &&
                stored_type(&build->graph, result->format, depth, traits->file_type) == traits->file_type;
    bool loses_alpha = palette_has_alpha(palette) && !format->holds_palette_alpha;
    bool is_gray = image.node->shape.channels - traits->has_alpha == 1, stays = false;
    if (traits->palette_use == PALETTE_APPLIED) {
        result->could_keep_palette = fits && !loses_alpha && traits->fidelity == VALUES_MOVED;
    } else if (traits->palette_use == PALETTE_VIEW) {
        stays = is_tiff && is_gray && depth != DEPTH_1;
        if (!stays && is_gray && traits->file_type == SAMPLE_U8 && !format->is_text)
            return in_palette_colours(&build->graph, image);
    } else {
        stays = fits && is_gray && traits->fidelity >= VALUES_SELECTED && (is_tiff || !traits->has_alpha);
        if (traits->palette_use == PALETTE_RETAINED && (!stays || loses_alpha))
            return in_palette_colours(&build->graph, image);
        if (stays && loses_alpha)
            build_warn(build, "dropped the palette's transparency, which %s cannot hold", format->title);
    }
    traits->palette = stays ? palette : NULL;
    return image;
}

/* Without --nodata, the file's tag stays only while it marks the same samples. */
static NoData surviving_tag(Build *build, const Traits *traits, SampleType type, bool rescales) {
    NoData tag = traits->no_data;
    if (!tag.exists)
        return tag;
    tag.exists = isnan(tag.value) ? type == SAMPLE_F32
                                  : traits->fidelity >= VALUES_SELECTED && !rescales &&
                                        (type == traits->file_type || sample_holds(type, tag.value));
    if (traits->fidelity < VALUES_MOVED)
        build_warn(build,
                   "the no-data value, %g, was filtered like any other%s; give --nodata auto to leave it out",
                   tag.value, tag.exists ? "" : ", and its tag is dropped");
    else if (!tag.exists)
        build_warn(build, "dropped the no-data value, %g, which does not fit the new depth", tag.value);
    return tag;
}

static Node *with_no_data_marked(Build *build, Node *node, Narrowing *narrowing) {
    float value = build->no_data.value;
    if (narrowing->level > 0 ? value != 0 : !sample_holds(narrowing->type, value))
        graph_fail(&build->graph, "%s samples cannot hold the no-data value, %g; write a TIFF with -d float",
                   narrowing->level > 0 ? "1-bit" : sample_name(narrowing->type), value);
    if (narrowing->level > 0 || isnan(value))
        return node;
    node = narrow_nan_to(&build->graph, node, narrowing, value);
    for (int end = 0; end < 2; end++)
        narrowing->excused[end] *= narrowing->scale;
    narrowing->scale = 1;
    return node;
}

/* Only the colour of a 12-bit image may keep its counts in a format whose white is 65535. */
static Node *with_full_alpha(Graph *graph, Image image) {
    int colours = image.node->shape.channels - 1;
    Node *alpha = move_channel_range(graph, image.node, colours, 1);
    return move_join_channels(graph, move_channel_range(graph, image.node, 0, colours),
                              pointwise_affine(graph, alpha, UINT16_MAX / image.traits.white, 0));
}

static Node *narrowed(Graph *graph, Node *node, const Narrowing *narrowing) {
    if (node->shape.type == narrowing->type && narrowing->scale == 1 && narrowing->level == 0 &&
        narrowing->highest == 0)
        return node;
    if (narrowing->type == SAMPLE_F32)
        return pointwise(graph, "to float", POINT_AFFINE, node, NULL, (PointConstants){{1, -0.0F}});
    return narrow_counting(graph, node, narrowing);
}

static void convert_samples(Build *build, Result *result, Depth depth, Image image) {
    const Format *format = result->format;
    Traits traits = image.traits;
    SampleType type = stored_type(&build->graph, result->format, depth, traits.file_type);
    bool marks_gaps = build->no_data.exists && !traits.is_complete;
    if (traits.is_labels && type != SAMPLE_F32)
        image.node = narrow_labels(&build->graph, image.node, depth == DEPTH_1 ? 1 : sample_white(type));
    bool maps_white = !traits.is_labels && (type == SAMPLE_U8 || type == SAMPLE_U16) &&
                      (type != traits.file_type || (depth == DEPTH_16 && traits_declare_white(&traits)));
    double margin = traits.overshoot * traits.white;
    Narrowing narrowing = {type,
                           maps_white ? (float)(sample_white(type) / traits.white) : 1,
                           .level = depth == DEPTH_1 ? (float)((traits.is_labels ? 1 : traits.white) / 2) : 0,
                           .excuses = traits.overshoot > 0 && type != SAMPLE_S16,
                           .excused = {(float)-margin, (float)(traits.white + margin)},
                           .colours = image.node->shape.channels - traits.has_alpha,
                           .counts = &result->counts};
    if (type == SAMPLE_U16 && !maps_white && traits_declare_white(&traits)) {
        narrowing.highest = format->clips_to_white ? (float)rint(traits.white) : 0;
        if (!format->holds_white)
            build_warn(build, "its white is %g, so the %s will look dark; -d 16 stretches white to 65535",
                       traits.white, format->title);
        if (!format->holds_white && traits.has_alpha)
            image.node = with_full_alpha(&build->graph, image);
    }
    bool rescales = narrowing.scale != 1 || depth == DEPTH_1;
    traits.no_data = build->no_data.exists ? build->no_data : surviving_tag(build, &traits, type, rescales);
    traits.no_data.exists &= !traits.is_complete;
    if (image.traits.no_data.exists && traits.no_data.exists && !format->metadata.tiff_fields &&
        !format->is_text)
        build_warn(build, "%s has no tag for the no-data value, %g, which now looks like any other",
                   format->title, traits.no_data.value);
    if (marks_gaps)
        image.node = with_no_data_marked(build, image.node, &narrowing);
    result->node = narrowed(&build->graph, image.node, &narrowing);
    result->changes_depth = rescales || type != traits.file_type;

    if (rescales)
        traits_lower(&traits, VALUES_COMPUTED);
    traits.bilevel =
        result->node->shape.channels == 1 &&
        (depth == DEPTH_1 || (depth == DEPTH_DEFAULT && traits.bilevel && type == SAMPLE_U8 && !marks_gaps));
    traits.white = maps_white || traits.bilevel || (traits.is_labels && type != SAMPLE_F32)
                       ? sample_white(type)
                       : traits.white;
    traits.file_type = type;
    result->info = (ImageInfo){result->node->shape, traits};
}

Result *build_result(Build *build, const Stage *stage, const char *path, const Format *format, Depth depth,
                     Image image) {
    Graph *graph = &build->graph;
    Result **end = &build->results;
    while (*end)
        end = &(*end)->next;
    Result *result = graph_alloc(graph, 1, sizeof *result);
    *result = (Result){.stage = stage, .path = path, .format = format};

    if (image.node == build->quantized.colours)
        image = build->quantized.indices;
    depth = format->is_bilevel ? DEPTH_1 : depth;
    image = with_palette_settled(build, result, depth, hyperstack_unfolded(graph, image));
    if (depth == DEPTH_1 || !format->holds_alpha)
        image = colour_flatten(build, image, build->options->background);
    if (depth == DEPTH_1)
        image = colour_to_gray(build, image);
    if (build_is_linear(build, image))
        image = colour_transfer(build, image, false);
    convert_samples(build, result, depth, image);
    return *end = result;
}
