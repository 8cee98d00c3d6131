/* Choosing a palette for pixels of 8-bit red, green, blue and alpha, and the indices for them. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { MOST_COLOURS = 256, QUANTIZER_MEMORY = 8 << 20 };

typedef struct {
    uint8_t channels[4];
} Rgba;

typedef struct Quantizer Quantizer;

Quantizer *quantizer_new(void); /* for free(); NULL when memory runs out */
void quantizer_add(Quantizer *quantizer, const Rgba *pixels, size_t count);
/* Exact if there are no more than `most`; else by median cut, refined by k-means. Returns how many. */
int quantizer_choose(Quantizer *quantizer, int most, Rgba palette[MOST_COLOURS]);
/* For Floyd and Steinberg's dither, `errors` is room for width + 2 pixels, and zeros before a page's first
 * row. Otherwise it is NULL. */
void quantizer_map_row(Quantizer *quantizer, uint8_t *indices, const Rgba *pixels, int width,
                       float (*errors)[4]);
