#include "engine/range.h"
#include "nodes/tables/tables.h"

enum { DRAINED_BYTES = 64 << 10 };

static bool shows(const TableSink *sink, const char *column) {
    return *column != '+' || sink->how.is_3d;
}

Node *table_sink(Graph *graph, const char *name, TableSink *sink, const char *const *columns,
                 TileFunction *sum_up, MergeFunction *merge, int input_count, const Input *inputs) {
    Shape shape = inputs->node->shape;
    Table *table = sink->how.table;
    size_t count = 0;
    while (columns[count])
        count++;
    sink->columns = graph_copy(graph, (const void *)columns, (count + 1) * sizeof *columns);
    sink->totals = graph_buffers(graph, BUFFERS_OF_A_TOTAL * (sink->how.is_3d ? shape_depth_step(shape) : 1));
    table->ends_with_unit = false;
    table->columns[0] = "page";
    for (table->column_count = 1; *columns; columns++)
        if (shows(sink, *columns))
            table->columns[table->column_count++] = *columns + (**columns == '+');
    Node *node = strip_pass(graph, name, shape, sum_up, sink, input_count, inputs);
    node->merge = merge;
    return node;
}

size_t table_sample_bytes(Tabulation how, Shape shape) {
    shape.type = SAMPLE_F32;
    return size_mul(size_mul(shape_row_bytes(shape), (size_t)shape.height),
                    how.is_3d ? (size_t)shape_depth(shape) : 1);
}

Buffer *table_total(const Node *node, int page) {
    const TableSink *sink = node->params;
    return sink->totals + (sink->how.is_3d ? BUFFERS_OF_A_TOTAL * (page % shape_depth_step(node->shape)) : 0);
}

bool table_is_due(const Node *node, int page, Range rows) {
    const TableSink *sink = node->params;
    return rows.end == node->shape.height &&
           (!sink->how.is_3d || page_slice(node->shape, page) == shape_depth(node->shape) - 1);
}

static void drain(const Node *node, Table *table) {
    Error error = {0};
    if (!table->drain(table, &error))
        node_fail(node, "%s", error.message);
}

void table_add_row(const Node *node, int page, const double *cells) {
    const TableSink *sink = node->params;
    Table *table = sink->how.table;
    if (table->drain && table->cells.size >= DRAINED_BYTES)
        drain(node, table);
    double *row = node_extend(node, &table->cells, table->column_count * sizeof *row);
    if (!row)
        return;
    *row++ = sink->how.first_page + page -
             (sink->how.is_3d ? page_slice(node->shape, page) * shape_depth_step(node->shape) : 0);
    for (int i = 0; sink->columns[i]; i++)
        if (shows(sink, sink->columns[i]))
            *row++ = cells[i];
}
