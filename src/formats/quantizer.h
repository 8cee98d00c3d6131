/* Choosing a palette for pixels of 8-bit red, green, blue and alpha, and the indices for them. Opaque pixels
 * stay opaque and clear ones clear, and the colour under clear ones changes nothing that can be seen. */
#pragma once

#include <stddef.h>

#include "formats/colour_table.h"

enum { QUANTIZER_MEMORY = 4 << 20 };

typedef struct Quantizer Quantizer;

Quantizer *quantizer_new(void); /* for free(); NULL when memory runs out */
void quantizer_add(Quantizer *quantizer, const Rgba *pixels, size_t count);
/* Exact if there are no more than `most`; else by median cut, refined by k-means. Returns how many, which is
 * over `most` only if that is 1, and there are both clear and visible pixels. */
int quantizer_choose(Quantizer *quantizer, int most, Rgba palette[MOST_COLOURS]);
/* In place of that: takes the first `count` of `palette`, which are opaque. Adds a clear one if some pixel
 * was less than half opaque. Returns how many there then are. */
int quantizer_adopt(Quantizer *quantizer, int count, Rgba palette[MOST_COLOURS + 1]);
/* Of pixels that were added. For Floyd and Steinberg's dither, `errors` is room for width + 2 pixels, and
 * zeros before a page's first row. Otherwise it is NULL. */
void quantizer_map_row(Quantizer *quantizer, uint8_t *indices, const Rgba *pixels, int width,
                       float (*errors)[4]);
