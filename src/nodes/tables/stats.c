#include "nodes/tables/tables.h"
#include "simd/summaries.h"

static const char *const columns[] = {"channel", "count", "min", "max", "mean", "std", "sum", NULL};

/* One for each channel; NULL on failure. */
static Moments *moments_in(const Node *node, Buffer *buffer) {
    int channels = node->inputs->node->shape.channels;
    if (buffer->size > 0)
        return buffer->data;
    Moments *all = node_extend(node, buffer, channels * sizeof *all);
    for (int channel = 0; all && channel < channels; channel++)
        all[channel] = NO_MOMENTS;
    return all;
}

static void sum_up(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    Moments *parts = moments_in(node, out->held);
    for (int i = 0; parts && i < tile_row_count(in); i++) {
        const float *mask = node->input_count > 1 ? in[1].rows[i % tile_row_count(&in[1])] : NULL;
        moments_add(&parts[i / in->height], summary_loops()->moments(in->rows[i], mask, in->width));
    }
}

static void merge(const Node *node, int page, Range rows, const Buffer *held) {
    Moments *totals = moments_in(node, table_total(node, page));
    for (int channel = 0; totals && channel < node->inputs->node->shape.channels; channel++) {
        moments_add(&totals[channel], ((const Moments *)held->data)[channel]);
        if (!table_is_due(node, page, rows))
            continue;
        Moments all = totals[channel];
        table_add_row(node, page,
                      (double[]){channel, all.count, if_any(all, all.least), if_any(all, all.greatest),
                                 all.sum / all.count, sqrt(all.spread / all.count), if_any(all, all.sum)});
        totals[channel] = NO_MOMENTS;
    }
}

void table_of_stats(Graph *graph, Tabulation how, Node *node, const Input *mask) {
    Input inputs[] = {input_of(node, SAMPLE_F32), mask ? *mask : (Input){0}};
    table_sink(graph, "sum up", graph_copy(graph, &(TableSink){how}, sizeof(TableSink)), columns, sum_up,
               merge, mask ? 2 : 1, inputs);
}
