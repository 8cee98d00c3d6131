/* Arithmetic on sizes. Sums and products saturate at SIZE_MAX, which no limit or allocation accepts. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline size_t size_add(size_t a, size_t b) {
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

static inline size_t size_mul(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t size_round_up(size_t value, size_t unit) {
    return size_mul(value / unit + (value % unit != 0), unit);
}

enum { CACHE_LINE = 64 };

/* Adds an array, in whole cache lines, to a layout that ends at `*end`. Returns where it starts. */
static inline size_t size_reserve(size_t *end, size_t count, size_t size) {
    size_t at = *end;
    *end = size_add(at, size_round_up(size_mul(count, size), CACHE_LINE));
    return at;
}

static inline size_t size_max(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t size_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline int int_min(int a, int b) {
    return a < b ? a : b;
}

static inline int int_max(int a, int b) {
    return a > b ? a : b;
}

static inline int int_clamp(int value, int low, int high) {
    return int_min(int_max(value, low), high);
}

/* For value >= 0. */
static inline int ceil_div(int value, int unit) {
    return value / unit + (value % unit != 0);
}

static inline int round_up(int value, int unit) {
    return ceil_div(value, unit) * unit;
}

static inline int common_divisor(int a, int b) {
    return b ? common_divisor(b, a % b) : a;
}
