/* Order statistics, in linear time whatever the samples are. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The key at `rank`, from 0, in ascending order. It changes their order. */
uint32_t select_key(uint32_t *keys, size_t count, size_t rank);
/* The mean of the middle two of the floats that float_order() made `keys` of; NaN of none. */
double select_median(uint32_t *keys, size_t count);
