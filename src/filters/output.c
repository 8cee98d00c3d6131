/* Brings an image to the type and channels that its file stores. */
#include <stdatomic.h>

#include "filters/colour.h"
#include "filters/pointwise.h"
#include "simd/samples.h"

typedef struct {
    float scale;
    _Atomic uint64_t *clipped;
} Narrowing;

static void run_narrow(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Narrowing *narrowing = node->params;
    const SampleLoops *loops = sample_loops();
    uint64_t clipped = 0;
    for (int i = 0; i < tile_row_count(out); i++)
        clipped += loops->narrow(out->rows[i], in->rows[i], out->width, narrowing->scale, out->type);
    if (clipped > 0)
        atomic_fetch_add_explicit(narrowing->clipped, clipped, memory_order_relaxed);
}

static Node *converted(Graph *graph, Node *node, SampleType type, double scale, Output *output) {
    if (node->shape.type == type && scale == 1)
        return node;
    if (type == SAMPLE_F32)
        return pointwise(graph, "to float", point_loops()->affine, node, NULL, (PointConstants){{1, -0.0F}});
    Narrowing narrowing = {(float)scale, &output->clipped};
    return pointwise_retyped(graph, "round", node, type, run_narrow,
                             graph_copy(graph, &narrowing, sizeof narrowing));
}

static SampleType stored_type(Graph *graph, Format format, Depth depth, SampleType own) {
    static const SampleType types[] = {[DEPTH_1] = SAMPLE_U8,
                                       [DEPTH_8] = SAMPLE_U8,
                                       [DEPTH_16] = SAMPLE_U16,
                                       [DEPTH_S16] = SAMPLE_S16,
                                       [DEPTH_FLOAT] = SAMPLE_F32};
    const FormatFacts *facts = format_facts(format);
    SampleType type = depth == DEPTH_DEFAULT ? own : types[depth];
    if (format == FORMAT_CSV)
        return SAMPLE_F32;
    if ((type == SAMPLE_F32 || type == SAMPLE_S16) && !facts->holds_real_numbers)
        graph_fail(graph,
                   "%s cannot hold %s samples: write a TIFF, or give -d 8%s, with `normalize` as the last "
                   "stage to bring the values into range",
                   facts->name, type == SAMPLE_F32 ? "float" : "signed",
                   facts->holds_16_bits ? " or -d 16" : "");
    if (type == SAMPLE_U16 && !facts->holds_16_bits && depth != DEPTH_DEFAULT)
        graph_fail(graph, "%s cannot hold 16-bit samples: write a PNG or TIFF", facts->name);
    return type == SAMPLE_U16 && !facts->holds_16_bits ? SAMPLE_U8 : type;
}

void build_output(Build *build, const Stage *stage, const char *path, Format format, Depth depth,
                  Image image) {
    Graph *graph = &build->graph;
    Output **end = &build->outputs;
    while (*end)
        end = &(*end)->next;
    Output *output = graph_alloc(graph, 1, sizeof *output);
    *output = (Output){.stage = stage, .path = path, .format = format};

    SampleType type = stored_type(graph, format, depth, image.traits.file_type);
    bool bilevel = depth == DEPTH_1 || (depth == DEPTH_DEFAULT && image.traits.bilevel && type == SAMPLE_U8);
    bool linear = build_is_linear(build, image);
    if (depth == DEPTH_1 || !format_facts(format)->holds_alpha)
        image = colour_flatten(build, image, build->options->background);
    if (depth == DEPTH_1)
        image = colour_to_gray(build, image);
    if (linear)
        image = colour_transfer(build, image, false);

    bool maps_white = (type == SAMPLE_U8 || type == SAMPLE_U16) && type != image.traits.file_type;
    double scale = maps_white ? sample_white(type) / image.traits.white : 1;
    output->node = depth == DEPTH_1 ? pointwise_binarised(graph, image.node, image.traits.white / 2)
                                    : converted(graph, image.node, type, scale, output);
    output->info = (ImageInfo){output->node->shape, image.traits};
    output->info.traits.file_type = type;
    output->info.traits.bilevel = bilevel && output->node->shape.channels == 1;
    output->info.traits.white = maps_white || bilevel ? sample_white(type) : image.traits.white;
    *end = output;
}
