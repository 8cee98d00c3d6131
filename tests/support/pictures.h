/* Images in double precision, for stating what a filter should give. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "base/samples.h"

typedef struct {
    Shape shape; /* its type is the one that the picture is stored as */
    bool has_alpha;
    double *values; /* [page][y][x][channel] */
} Picture;

/* One seeded stream, so that a failure repeats. IMFILT_SEED in the environment picks another. */
uint32_t random_bits(void);
int random_int(int low, int high); /* both included */
double random_real(double low, double high);
SampleType random_type(void); /* u8, u16 or float */

/* Zeroed memory that lives until pictures_release(), a cmocka teardown. Pictures are made of it. */
void *picture_memory(size_t count, size_t size);
int pictures_release(void **state);

Shape picture_shape(int width, int height, int slices, int channels, SampleType type);
Picture picture_new(Shape shape);
/* Over an integer type's whole range, or from -100 to 100. */
Picture picture_noise(Shape shape);
/* About `percent` of its cells are 1, and at least one is. */
Picture random_window(int width, int height, int depth, int percent);
size_t picture_count(Picture picture);
double picture_largest(Picture picture); /* magnitude, among finite values */

static inline double *picture_at(Picture picture, int x, int y, int page, int channel) {
    Shape shape = picture.shape;
    return picture.values + (((size_t)page * shape.height + y) * shape.width + x) * shape.channels + channel;
}

/* Declares x, y, z (the page) and c. */
#define FOR_EACH_SAMPLE(picture)                                                                             \
    for (int z = 0; z < shape_pages((picture).shape); z++)                                                   \
        for (int y = 0; y < (picture).shape.height; y++)                                                     \
            for (int x = 0; x < (picture).shape.width; x++)                                                  \
                for (int c = 0; c < (picture).shape.channels; c++)

/* A sample anywhere, under `edge` as users write it: reflect, mirror, clamp, wrap, zero or a number. */
double picture_extended(Picture picture, int x, int y, int page, int channel, const char *edge);
const char *random_edge(void);

/* Fails the test, naming `what`, unless sizes agree, NaN and infinities lie in the same places, and the rest
 * differs by at most `tolerance`. */
void assert_pictures_close(Picture got, Picture wanted, double tolerance, const char *what);

void store_sample(void *row, size_t x, SampleType type, double value);
