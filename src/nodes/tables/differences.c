#include "nodes/tables/tables.h"
#include "simd/summaries.h"

static const char *const columns[] = {"differing", "max", "rmse", "psnr", NULL};

typedef struct {
    TableSink sink;
    Comparison comparison;
} Differences;

static size_t flags_scratch(const Node *node, int width, int height) {
    (void)node, (void)height;
    return round_up(width, ROW_BLOCK) * sizeof(int32_t);
}

typedef struct {
    Moments gaps;
    double differing, beyond_limit; /* pixels */
} Tally;

static void sum_up(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Comparison *comparison = &((const Differences *)node->params)->comparison;
    Tally *part = node_extend(node, out->held, sizeof *part);
    for (int y = 0; part && y < in->height; y++) {
        int32_t *differs = memset(scratch, 0, flags_scratch(node, in->width, 1));
        for (int channel = 0; channel < in->channels; channel++)
            summary_loops()->add_differences(&part->gaps, differs, tile_rows(in, 0, channel)[y],
                                             tile_rows(&in[1], 0, channel)[y], in->width, comparison->white,
                                             comparison->their_white, (float)comparison->most_difference);
        int differing = 0, beyond_limit = 0;
        for (int x = 0; x < in->width; x++) {
            differing += differs[x] != 0;
            beyond_limit += differs[x] >= DIFFERS_BEYOND_LIMIT;
        }
        part->differing += differing;
        part->beyond_limit += beyond_limit;
    }
}

static void judge(const Node *node, const Tally *total, double psnr) {
    const Differences *differences = node->params;
    const Comparison *limits = &differences->comparison;
    const char *file = node->graph->file;
    Error *verdict = &differences->sink.how.table->verdict;
    if (total->beyond_limit > 0 && limits->most_beyond == 0)
        fail(verdict, "%s: compare: a sample differs by %g, which is over max=%g", file, total->gaps.greatest,
             limits->most_difference);
    else if (total->beyond_limit > limits->most_beyond)
        fail(verdict, "%s: compare: %.0f pixels differ by more than %g, which is over differing=%.0f", file,
             total->beyond_limit, limits->most_difference, limits->most_beyond);
    if (psnr < limits->least_psnr)
        fail(verdict, "%s: compare: %g dB is short of psnr=%g", file, psnr, limits->least_psnr);
}

static void merge(const Node *node, int page, Range rows, const Buffer *held) {
    const Differences *differences = node->params;
    const Tally *part = held->data;
    Buffer *buffer = table_total(node, page);
    Tally *total = buffer->size ? buffer->data : node_extend(node, buffer, sizeof *total);
    if (!total)
        return;
    Moments *gaps = &total->gaps;
    gaps->count += part->gaps.count;
    gaps->greatest = fmax(gaps->greatest, part->gaps.greatest);
    gaps->spread += part->gaps.spread;
    total->differing += part->differing;
    total->beyond_limit += part->beyond_limit;
    if (!table_is_due(node, page, rows))
        return;
    double rmse = sqrt(gaps->spread / gaps->count), psnr = 20 * log10(differences->comparison.white / rmse);
    table_add_row(node, page, (double[]){total->differing, if_any(*gaps, gaps->greatest), rmse, psnr});
    judge(node, total, psnr);
    buffer->size = 0;
}

void table_of_differences(Graph *graph, Tabulation how, Node *node, Input operand, Comparison comparison) {
    Differences *differences = graph_copy(graph, &(Differences){{how}, comparison}, sizeof *differences);
    Input inputs[] = {input_of(node, SAMPLE_F32), operand};
    table_sink(graph, "sum differences", &differences->sink, columns, sum_up, merge, 2, inputs)
        ->scratch_size = flags_scratch;
}
