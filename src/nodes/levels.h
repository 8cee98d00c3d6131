/* Where a histogram parts into background and objects. */
#pragma once

#include <stdint.h>

typedef enum { LEVEL_OTSU, LEVEL_TRIANGLE } LevelMethod;

/* As a place among the bins, which may lie between two. Below 0 unless two bins are occupied. */
double level_in_histogram(LevelMethod method, const uint64_t *counts, int bins);
