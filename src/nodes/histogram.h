/* The measurements of nodes/statistics.h that count samples. Strips count apart, and add to one ledger. */
#pragma once

#include "engine/graph.h"
#include "nodes/levels.h"

enum { RANGE_LOW, RANGE_HIGH };

Node *histogram_range(Graph *graph, Node *node, double tails, bool all_slices);
/* Floats need their `range`; for other types it is NULL. */
Node *histogram_level(Graph *graph, Node *node, Node *range, LevelMethod method, double if_flat,
                      bool all_slices);

/* Counts each value in `count` rows of whole numbers, in bins from the type's lowest value up. Returns how
 * many bins those are. `bins` has histogram_counting_bytes(), and need not be cleared. */
int histogram_count_values(uint32_t *bins, void *const *rows, int count, int width, SampleType type);
size_t histogram_counting_bytes(SampleType type);

/* The bin that holds the sample at `rank`, which becomes its rank within that bin. */
uint32_t histogram_find_bin(const uint64_t *counts, uint64_t *rank);
