#include "stage/depth.h"

#include <math.h>

#include "nodes/move.h"
#include "nodes/pointwise.h"

static const char *depth_option(Storage storage) {
    return storage.is_save ? "depth=" : "-d ";
}

SampleType storage_type(Graph *graph, Storage storage, const Values *values) {
    static const SampleType types[] = {[DEPTH_1] = SAMPLE_U8,
                                       [DEPTH_8] = SAMPLE_U8,
                                       [DEPTH_16] = SAMPLE_U16,
                                       [DEPTH_S16] = SAMPLE_S16,
                                       [DEPTH_FLOAT] = SAMPLE_F32};
    const Format *format = storage.format;
    bool is_default = storage.depth == DEPTH_DEFAULT;
    if (format->is_text || (is_default && format->holds_real_numbers && values_need_floats(values)))
        return SAMPLE_F32;
    SampleType type = is_default ? values->type : types[storage.depth];
    if ((type == SAMPLE_F32 || type == SAMPLE_S16) && !format->holds_real_numbers)
        graph_fail(graph,
                   "%s cannot hold %s samples: write a TIFF, or give %s8%s, with `normalize` as the last "
                   "stage to bring the values into range",
                   format->title, type == SAMPLE_F32 ? "float" : "signed", depth_option(storage),
                   format->holds_16_bits ? " or 16" : "");
    if (type == SAMPLE_U16 && !format->holds_16_bits && !is_default)
        graph_fail(graph, "%s cannot hold 16-bit samples: write a PNG or TIFF", format->title);
    /* A lossy format is for delivery, where 8 bits are what all readers take. */
    if (type == SAMPLE_U16 && is_default && format->usual_quality && !storage.replaces)
        return SAMPLE_U8;
    return type == SAMPLE_U16 && !format->holds_16_bits ? SAMPLE_U8 : type;
}

bool storage_rescales(Storage storage, const Values *values, SampleType type) {
    if (values->quantity == QUANTITY_LABELS || (type != SAMPLE_U8 && type != SAMPLE_U16))
        return false;
    /* Signed samples are measurements, such as heights, until a stage makes a picture of them. */
    if (values->type == SAMPLE_S16 && type == SAMPLE_U16)
        return values->is_picture;
    if (type != values->type)
        return true;
    /* A 12-bit picture would look dark in a format that cannot say where its white is. */
    bool keeps_counts = storage.format->holds_white || storage.format->holds_real_numbers;
    return values_declare_white(values) && (storage.depth == DEPTH_16 || !keeps_counts);
}

/* What missing samples are written as. */
static double marker_for(Build *build, Storage storage, const Values *values, SampleType type) {
    NoData given = build->options->no_data_out, own = values->no_data;
    if (given.exists && (storage.depth == DEPTH_1 ? given.value != 0 : !sample_holds(type, given.value)))
        graph_fail(&build->graph, "%s samples cannot hold --nodata-out %g; choose another value or depth",
                   storage.depth == DEPTH_1 ? "1-bit" : sample_name(type), given.value);
    if (given.exists)
        return given.value;
    bool stays = type == own.type && sample_holds(type, own.value) &&
                 (format_marks_missing(storage.format, type) || type != SAMPLE_F32);
    double marker = type == SAMPLE_F32 ? NAN : 0;
    if (stays)
        marker = own.value;
    /* A mask's own two values cannot make way for the marker. */
    double white = storage_rescales(storage, values, type) ? sample_white(type) : values->white;
    if (values->quantity == QUANTITY_MASK && (marker == 0 || marker == white))
        return white == 1 ? NAN : 1;
    return marker;
}

static Node *with_gaps_marked(Build *build, Storage storage, Image *image, Narrowing *narrowing) {
    Values *values = &image->traits.values;
    double marker = marker_for(build, storage, values, narrowing->type);
    values->no_data = (NoData){storage.depth != DEPTH_1, marker, narrowing->type};
    if (storage.depth == DEPTH_1 || isnan(marker))
        return image->node;
    Node *marked = narrow_nan_to(&build->graph, image->node, narrowing, (float)marker);
    for (int end = 0; end < 2; end++)
        narrowing->excused[end] *= narrowing->scale;
    narrowing->scale = 1;
    return marked;
}

static Node *narrowed(Graph *graph, Node *node, const Narrowing *narrowing) {
    if (node->shape.type == narrowing->type && narrowing->scale == 1 && narrowing->level == 0 &&
        narrowing->highest == 0)
        return node;
    if (narrowing->type == SAMPLE_F32)
        return pointwise(graph, "to float", POINT_AFFINE, node, NULL, (PointConstants){{1, -0.0F}});
    return narrow_counting(graph, node, narrowing);
}

static Narrowing narrowing_for(Storage storage, Image image, SampleType type, bool rescales) {
    const Values *values = &image.traits.values;
    double white = values->white, margin = values->overshoot * white;
    Narrowing narrowing = {type, rescales ? (float)(sample_white(type) / white) : 1,
                           .excuses = values->overshoot > 0 && type != SAMPLE_S16,
                           .excused = {(float)-margin, (float)(white + margin)},
                           .colours = image_colours(image)};
    if (storage.depth == DEPTH_1)
        narrowing.level = (float)((values->quantity == QUANTITY_LABELS ? 1 : white) / 2);
    if (type == SAMPLE_U16 && !rescales && values_declare_white(values) && storage.format->clips_to_white)
        narrowing.highest = (float)rint(white);
    return narrowing;
}

static Node *with_labels_checked(Graph *graph, Storage storage, Node *node, SampleType type) {
    const char *way_out = storage.is_save ? "save a TIFF with depth=float" : "write a TIFF with -d float";
    return narrow_labels(graph, node, storage.depth == DEPTH_1 ? 1 : sample_white(type), way_out);
}

Image image_narrowed(Build *build, Storage storage, Image image, NarrowingCounts *counts) {
    Graph *graph = &build->graph;
    Values *values = &image.traits.values;
    if (values->wide != WIDE_NONE) {
        image.node = narrow_plainly(graph, image.node, SAMPLE_U16);
        return image;
    }
    SampleType type = storage_type(graph, storage, values);
    bool rescales = storage_rescales(storage, values, type);
    bool is_whole_labels = values->quantity == QUANTITY_LABELS && type != SAMPLE_F32;
    bool marks_gaps = image_has_gaps(image) && values->no_data.is_decoded;
    Narrowing narrowing = narrowing_for(storage, image, type, rescales);
    narrowing.counts = counts;
    bool changes_values = narrowing.scale != 1 || storage.depth == DEPTH_1;
    if (is_whole_labels)
        image.node = with_labels_checked(graph, storage, image.node, type);
    if (marks_gaps)
        image.node = with_gaps_marked(build, storage, &image, &narrowing);
    image.node = narrowed(graph, image.node, &narrowing);

    bool stays_bilevel =
        storage.depth == DEPTH_DEFAULT && values->bilevel && type == SAMPLE_U8 && !marks_gaps;
    if (changes_values)
        values->fidelity = VALUES_COMPUTED;
    values->bilevel = image.node->shape.channels == 1 && (storage.depth == DEPTH_1 || stays_bilevel);
    /* A white below the stored one tells a writer how many of the bits are significant. */
    double own_white = rescales && values_declare_white(values) ? values->white : 0;
    if (rescales || values->bilevel || is_whole_labels || (values->type == SAMPLE_S16 && type == SAMPLE_U16))
        values->white = sample_white(type);
    values->file_white = own_white > 0 && type == SAMPLE_U16 ? own_white : values->white;
    values->type = type;
    return image;
}
