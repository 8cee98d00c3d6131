#include "support/pictures.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/sizes.h"

#include <cmocka.h>

static Arena arena;

uint32_t random_bits(void) {
    static uint64_t state;
    if (!state) {
        const char *seed = getenv("IMFILT_SEED");
        state = 2 * (seed ? strtoull(seed, NULL, 10) : 0) + 12345;
    }
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 32);
}

int random_int(int low, int high) {
    return low + (int)((uint64_t)random_bits() * (uint64_t)(high - low + 1) >> 32);
}

double random_real(double low, double high) {
    return low + (high - low) * random_bits() / UINT32_MAX;
}

SampleType random_type(void) {
    return (SampleType)random_int(SAMPLE_U8, SAMPLE_F32);
}

void *picture_memory(size_t count, size_t size) {
    void *memory = arena_alloc(&arena, count, size);
    if (!memory)
        abort();
    return memory;
}

int pictures_release(void **state) {
    (void)state;
    arena_free(&arena);
    return 0;
}

Shape picture_shape(int width, int height, int slices, int channels, SampleType type) {
    return (Shape){width, height, channels, .slices = slices, .stack_channels = 1, .frames = 1, .type = type};
}

size_t picture_count(Picture picture) {
    return (size_t)picture.shape.width * picture.shape.height * picture.shape.channels *
           shape_pages(picture.shape);
}

Picture picture_new(Shape shape) {
    Picture picture = {shape};
    picture.values = picture_memory(picture_count(picture), sizeof(double));
    return picture;
}

Picture picture_noise(Shape shape) {
    Picture picture = picture_new(shape);
    for (size_t i = 0; i < picture_count(picture); i++)
        picture.values[i] = shape.type == SAMPLE_F32 ? (double)(float)random_real(-100, 100)
                                                     : random_int(shape.type == SAMPLE_S16 ? INT16_MIN : 0,
                                                                  (int)sample_white(shape.type));
    return picture;
}

Picture random_window(int width, int height, int depth, int percent) {
    Picture window = picture_new(picture_shape(width, height, depth, 1, SAMPLE_U8));
    for (size_t i = 0; i < picture_count(window); i++)
        window.values[i] = random_int(0, 99) < percent;
    window.values[random_int(0, (int)picture_count(window) - 1)] = 1;
    return window;
}

double picture_largest(Picture picture) {
    double largest = 0;
    for (size_t i = 0; i < picture_count(picture); i++)
        if (isfinite(picture.values[i]))
            largest = fmax(largest, fabs(picture.values[i]));
    return largest;
}

/* Bounces step by step, unlike the engine's arithmetic. -1 is a constant. */
static int folded(int index, int length, const char *edge) {
    while (index < 0 || index >= length) {
        if (strcmp(edge, "reflect") == 0)
            index = index < 0 ? -1 - index : 2 * length - 1 - index;
        else if (strcmp(edge, "mirror") == 0)
            index = length == 1 ? 0 : index < 0 ? -index : 2 * length - 2 - index;
        else if (strcmp(edge, "clamp") == 0)
            index = index < 0 ? 0 : length - 1;
        else if (strcmp(edge, "wrap") == 0)
            index += index < 0 ? length : -length;
        else
            return -1;
    }
    return index;
}

double picture_extended(Picture picture, int x, int y, int page, int channel, const char *edge) {
    x = folded(x, picture.shape.width, edge);
    y = folded(y, picture.shape.height, edge);
    page = folded(page, shape_pages(picture.shape), edge);
    return x < 0 || y < 0 || page < 0 ? strtod(edge, NULL) : *picture_at(picture, x, y, page, channel);
}

const char *random_edge(void) {
    static const char *const edges[] = {"reflect", "mirror", "clamp", "wrap", "zero", "40", "-7.5"};
    return edges[random_int(0, COUNT_OF(edges) - 1)];
}

void assert_pictures_close(Picture got, Picture wanted, double tolerance, const char *what) {
    Shape a = got.shape, b = wanted.shape;
    if (a.width != b.width || a.height != b.height || a.channels != b.channels ||
        shape_pages(a) != shape_pages(b)) {
        fail_msg("%s: got %dx%dx%d with %d channels, wanted %dx%dx%d with %d", what, a.width, a.height,
                 shape_pages(a), a.channels, b.width, b.height, shape_pages(b), b.channels);
        return;
    }
    FOR_EACH_SAMPLE (got) {
        double value = *picture_at(got, x, y, z, c), right = *picture_at(wanted, x, y, z, c);
        if (!(value == right || (isnan(value) && isnan(right)) || fabs(value - right) <= tolerance))
            fail_msg("%s: at (%d, %d, %d) channel %d of %dx%d got %.9g, wanted %.9g within %.2g", what, x, y,
                     z, c, a.width, a.height, value, right, tolerance);
    }
}

void store_sample(void *row, size_t x, SampleType type, double value) {
    if (type == SAMPLE_F32)
        ((float *)row)[x] = (float)value;
    else if (type == SAMPLE_U8)
        ((uint8_t *)row)[x] = (uint8_t)value;
    else
        ((uint16_t *)row)[x] = (uint16_t)(int)value;
}
