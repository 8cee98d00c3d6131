/* Parses the text in each role that an expression has, compiles it, and runs one tile of each formula. */
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "pipeline/pipeline.h"
#include "simd/level.h"
#include "stage/build.h"
#include "stage/chain.h"
#include "support/grids.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { WIDTH = 70, HEIGHT = 2, CHANNELS = 2, LONGEST_TEXT = 4000 };

typedef struct {
    Build build;
    const Chain *chain;
} Trial;

/* All rows are one, with no more slack than the loops are promised. */
static Tile make_tile(Graph *graph, Tile tile) {
    size_t length = (size_t)tile.width + ROW_SLACK, count = (size_t)tile.depth * tile_row_count(&tile);
    float *row = graph_alloc(graph, length, sizeof *row);
    for (size_t x = 0; x < length; x++)
        row[x] = (float)(x % 23) * 1.5f - 9;
    tile.rows = graph_alloc(graph, count, sizeof *tile.rows);
    for (size_t i = 0; i < count; i++)
        tile.rows[i] = row;
    return tile;
}

static void run_tile(Graph *graph, const Node *node) {
    Tile *in = graph_alloc(graph, node->input_count, sizeof *in);
    for (int i = 0; i < node->input_count; i++) {
        const Reach *reach = node->inputs[i].reach;
        in[i] = make_tile(graph, (Tile){.width = (WIDTH - 1) * reach[AXIS_X].step + reach[AXIS_X].extent,
                                        .height = (HEIGHT - 1) * reach[AXIS_Y].step + reach[AXIS_Y].extent,
                                        .depth = reach[AXIS_Z].extent,
                                        .channels = CHANNELS,
                                        .type = SAMPLE_F32});
    }
    Tile out = make_tile(graph, (Tile){.width = WIDTH, .height = HEIGHT, .depth = 1, .channels = CHANNELS});
    node->compute(node, in, &out, graph_alloc(graph, node->scratch_size(node, WIDTH, HEIGHT), 1));
}

static void build_and_run(void *context) {
    Trial *trial = context;
    Graph *graph = &trial->build.graph;
    ImageInfo info = image_info(2 * WIDTH, 9, CHANNELS, SAMPLE_F32, COLOUR_BANDS, false);
    Image image = {graph_node(graph, "source", info.shape, NULL, NULL, 0, &(Input){0}), info.traits};
    build_chain(&trial->build, trial->chain, image);
    for (int i = 0; i < graph->node_count; i++)
        if (graph->nodes[i]->kind == NODE_FORMULA)
            run_tile(graph, graph->nodes[i]);
}

static void try_pipeline(const char *text) {
    Pipeline pipeline;
    Error error = {0};
    if (pipeline_parse(&pipeline, text, strlen(text), NULL, (Variables){0}, &small_read_options, &error)) {
        Trial trial = {.chain = &pipeline.chain};
        graph_init(&trial.build.graph, "source", &small_read_options.limits, &error);
        graph_try(&trial.build.graph, build_and_run, &trial);
        graph_free(&trial.build.graph);
    } else if (!error.has_excerpt || error.excerpt.start + error.excerpt.length > strlen(text)) {
        abort();
    }
    pipeline_free(&pipeline);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const roles[] = {"expr", "expr g=(copy) n=3",
                                        "stencil 7x5 stride=2 reduce=std weight=",
                                        "stencil [1 0 2; 3 4 0] reduce=max map=", "stencil 3 reduce="};
    /* Without a quote or a zero byte, the text cannot leave its quotes, so no file is ever named. */
    if (size > LONGEST_TEXT || memchr(data, '"', size) || memchr(data, 0, size))
        return 0;
    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        char text[LONGEST_TEXT + 64];
        snprintf(text, sizeof text, "%s \"%.*s\"", roles[i], (int)size, (const char *)data);
        try_pipeline(text);
    }
    return 0;
}
