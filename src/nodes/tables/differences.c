#include "nodes/tables/tables.h"
#include "simd/summaries.h"

static const char *const columns[] = {"differing", "max", "rmse", "psnr", NULL};

typedef struct {
    TableSink sink;
    Comparison comparison;
} Differences;

static size_t flags_scratch(const Node *node, int width, int height) {
    (void)node, (void)height;
    return (size_t)round_up(width, ROW_BLOCK);
}

/* In these Moments, `sum` counts the pixels that differ. */
static void sum_up(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Comparison *comparison = &((const Differences *)node->params)->comparison;
    Moments *part = node_extend(node, out->held, sizeof *part);
    for (int y = 0; part && y < in->height; y++) {
        unsigned char *differs = memset(scratch, 0, flags_scratch(node, in->width, 1));
        for (int channel = 0; channel < in->channels; channel++)
            summary_loops()->add_differences(part, differs, tile_rows(in, 0, channel)[y],
                                             tile_rows(&in[1], 0, channel)[y], in->width, comparison->white,
                                             comparison->their_white);
        int differing = 0;
        for (int x = 0; x < in->width; x++)
            differing += differs[x];
        part->sum += differing;
    }
}

static void merge(const Node *node, int page, Range rows, const Buffer *held) {
    const Differences *differences = node->params;
    const Comparison *comparison = &differences->comparison;
    const Moments *part = held->data;
    Buffer *buffer = table_total(node, page);
    Moments *total = buffer->size ? buffer->data : node_extend(node, buffer, sizeof *total);
    if (!total)
        return;
    *total = (Moments){total->count + part->count, 0, fmax(total->greatest, part->greatest),
                       total->sum + part->sum, total->spread + part->spread};
    if (!table_is_due(node, page, rows))
        return;
    double rmse = sqrt(total->spread / total->count), psnr = 20 * log10(comparison->white / rmse);
    table_add_row(node, page, (double[]){total->sum, if_any(*total, total->greatest), rmse, psnr});
    Error *verdict = &differences->sink.how.table->verdict;
    if (total->greatest > (float)comparison->most_difference)
        fail(verdict, "%s: compare: a sample differs by %g, which is over max=%g", node->graph->file,
             total->greatest, comparison->most_difference);
    if (psnr < comparison->least_psnr)
        fail(verdict, "%s: compare: %g dB is short of psnr=%g", node->graph->file, psnr,
             comparison->least_psnr);
    buffer->size = 0;
}

void table_of_differences(Graph *graph, Tabulation how, Node *node, Input operand, Comparison comparison) {
    Differences *differences = graph_copy(graph, &(Differences){{how}, comparison}, sizeof *differences);
    Input inputs[] = {input_of(node, SAMPLE_F32), operand};
    table_sink(graph, "sum differences", &differences->sink, columns, sum_up, merge, 2, inputs)
        ->scratch_size = flags_scratch;
}
