/* Sinks that sum images up in a table. Strips are summed at once, and merged in order, so that no sum depends
 * on the threads. NaN takes no part. */
#pragma once

#include "base/table.h"
#include "base/units.h"
#include "nodes/ledger.h"

typedef struct {
    Table *table;
    int first_page; /* what the rows call the node's page 0 */
    bool is_3d;     /* rows are of volumes */
} Tabulation;

enum { MOST_PERCENTILES = 100 };

typedef struct {
    int count;
    const double *percents;
    const char *const *columns; /* one for each, which outlives the table */
} Percentiles;

/* `mask`, which may be NULL, has one channel or the node's. */
void table_of_stats(Graph *graph, Tabulation how, Node *node, const Input *mask, Percentiles percentiles);

typedef struct {
    int count;
    double low, high; /* NaN for an end that is the least, or the greatest, sample */
    bool bounds_low,
        bounds_high; /* samples beyond that end are left out; otherwise the bin there takes them */
} Bins;

void table_of_bins(Graph *graph, Tabulation how, Node *node, Bins bins);

typedef struct {
    bool has_std, has_median, has_shape;
    bool is_summary;
    const Unit *unit;           /* NULL for pixels */
    double spacing[AXIS_COUNT]; /* in that unit */
} Measuring;

void table_of_regions(Graph *graph, Tabulation how, Node *node, Input labels, Measuring measuring);
/* `peaks` is NaN but at peaks. */
void table_of_peaks(Graph *graph, Tabulation how, Node *peaks, double most_rows);

typedef struct {
    double white, their_white; /* the second is what the first is in the operand's samples */
    double most_difference, least_psnr;
    double most_beyond; /* how many pixels may pass the first */
} Comparison;

/* Both have the same channels. */
void table_of_differences(Graph *graph, Tabulation how, Node *node, Input operand, Comparison comparison);

/* What the sinks share: */

/* The first member of a sink's params. */
typedef struct {
    Tabulation how;
    const char *const *columns;
    /* What has been merged so far, for each of the volumes whose pages are interleaved. */
    Buffer *totals;
} TableSink;

/* `columns` ends with NULL, and leaves out "page". Those that start with '+' are for volumes only. */
Node *table_sink(Graph *graph, const char *name, TableSink *sink, const char *const *columns,
                 TileFunction *sum_up, MergeFunction *merge, int input_count, const Input *inputs);
/* What it takes to keep the samples of one page or volume as floats. */
size_t table_sample_bytes(Tabulation how, Shape shape);

/* The buffers of the page or volume that `page` lies in. */
enum { BUFFERS_OF_A_TOTAL = 4 };
Buffer *table_total(const Node *node, int page);
/* Whether these are the last rows of a page or volume. */
bool table_is_due(const Node *node, int page, Range rows);
/* `cells` has one for each of the sink's columns, those for volumes too. */
void table_add_row(const Node *node, int page, const double *cells);
