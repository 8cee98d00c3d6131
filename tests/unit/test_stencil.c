/* stencil against a plain walk over each window. */
#include "support/evaluate.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "support/definitions.h"

typedef struct {
    double v, c, k, dx, dy, dz;
} Cell;

typedef double Reduce(const Cell *cells, int count);

#define EACH_CELL for (const Cell *cell = cells; cell < cells + count; cell++)

/* Defines a Reduce that starts `a` at `first` and sets it to `next` for each `cell`. */
#define FOLD(name, first, next)                                                                              \
    static double name(const Cell *cells, int count) {                                                       \
        double a = first;                                                                                    \
        EACH_CELL a = next;                                                                                  \
        return a;                                                                                            \
    }

FOLD(weighted_sum, 0, a + cell->k * cell->v)
FOLD(mean, 0, a + cell->v / count)
FOLD(raised_maximum, NAN, fmax(a, cell->v + cell->k))
FOLD(least_difference, NAN, fmin(a, fabs(cell->v - cell->c - cell->dx)))
FOLD(product, 1, (1 + cell->v / 1e6 * cell->k) * a)
FOLD(length, 3, hypot(a, cell->v))
FOLD(fading, cells->v, cell == cells ? a : a / 2 + cell->v)
FOLD(last_offset, 0, cell->dx + 10 * cell->dy + 100 * cell->dz)
FOLD(centres, 0, a + cell->c)
FOLD(bells, 0, a + cell->v * exp(cell->dx / 4 - pow(cell->v - cell->c, 2) / 9000))
FOLD(plain_bells, 0, a + cell->v * exp(-pow(cell->v - cell->c, 2) / 9000))

static double bilateral(const Cell *cells, int count) {
    double sum = 0, total = 0;
    EACH_CELL {
        double weight =
            exp(-(cell->dx * cell->dx + cell->dy * cell->dy) / 8 - fabs(cell->v - cell->c) / 9000);
        sum += weight * cell->v;
        total += weight;
    }
    return sum / total;
}

/* The width is so great that no weight vanishes, even for 16 bits. */
static double mean_by_bells(const Cell *cells, int count) {
    double sum = 0, total = 0;
    EACH_CELL {
        double weight = exp(cell->dx / 4 - pow(cell->v - cell->c, 2) / 2e9);
        sum += weight * cell->v;
        total += weight;
    }
    return sum / total;
}

static double weighted_deviation(const Cell *cells, int count) {
    double total = 0, squares = 0;
    EACH_CELL total += cell->k;
    double middle = weighted_sum(cells, count) / total;
    EACH_CELL squares += cell->k * (cell->v - middle) * (cell->v - middle);
    return sqrt(squares / total);
}

static Picture plain_stencil(Picture picture, Picture window, Placing geometry, Reduce *reduce) {
    const int *anchor = geometry.anchor, *stride = geometry.stride;
    bool valid = strcmp(geometry.edge, "valid") == 0;
    Picture result = plain_correlation(picture, window, geometry); /* for its shape */
    Cell *cells = picture_memory(picture_count(window), sizeof *cells);
    FOR_EACH_SAMPLE (result) {
        int at[] = {x * stride[0] + valid * anchor[0], y * stride[1] + valid * anchor[1],
                    z * stride[2] + valid * anchor[2]};
        int count = 0, width = window.shape.width, height = window.shape.height;
        for (int i = 0; i < (int)picture_count(window); i++) {
            int dx = i % width - anchor[0], dy = i / width % height - anchor[1],
                dz = i / width / height - anchor[2];
            if (window.values[i] != 0)
                cells[count++] =
                    (Cell){picture_extended(picture, at[0] + dx, at[1] + dy, at[2] + dz, c, geometry.edge),
                           *picture_at(picture, at[0], at[1], at[2], c),
                           window.values[i],
                           dx,
                           dy,
                           dz};
        }
        *picture_at(result, x, y, z, c) = reduce(cells, count);
    }
    return result;
}

static Picture random_stencil(int depth) {
    Picture window = picture_new(picture_shape(random_int(1, 9), random_int(1, 7), depth, 1, SAMPLE_F32));
    for (size_t i = 0; i < picture_count(window); i++)
        window.values[i] = i == 0 || random_int(0, 3) ? random_int(1, 8) / 8.0 : 0;
    return window;
}

static void every_reduction_on_any_geometry(void **state) {
    (void)state;
    static const struct {
        const char *options;
        Reduce *reduce;
        double gain;
    } cases[] = {
        {"map=v*k", weighted_sum, 10},
        {"weight=k", weighted_sum, 10},
        {"reduce=mean", mean, 1},
        {"map='v + k' reduce=max", raised_maximum, 0.1},
        {"map='abs(v - c - dx)' reduce=min", least_difference, 0.1},
        {"map='1 + v / 1e6 * k' reduce=product", product, 0.1},
        {"reduce='hypot(a, b)' init=3", length, 3},
        {"reduce='a / 2 + b'", fading, 1},
        {"map='dx + 10*dy + 100*dz' reduce=b", last_offset, 0},
        {"map=c", centres, 10},
        {"reduce=mean weight='exp(-(dx^2 + dy^2)/8 - abs(v - c)/9000)'", bilateral, 1},
        {"weight='exp(dx/4 - (v - c)^2/9000)'", bells, 10},
        {"weight='exp(-(v - c)^2/9000)'", plain_bells, 10},
        {"reduce=mean weight='exp(dx/4 - (v - c)^2/2e9)'", mean_by_bells, 1},
        {"reduce=std weight=k", weighted_deviation, 1},
    };
    for (int round = 0; round < 5 * (int)COUNT_OF(cases); round++) {
        int depth = round % 5 == 0 ? random_int(2, 3) : 1, which = round / 5;
        Picture picture =
            picture_noise(picture_shape(round % 5 == 1 ? 1100 : random_int(9, 90), random_int(7, 16),
                                        depth > 1 ? 4 : 1, random_int(1, 2), random_type()));
        Picture window = random_stencil(depth);
        Placing geometry = plain_geometry(window, random_int(0, 3) ? random_edge() : "valid");
        int *a = geometry.anchor, *s = geometry.stride;
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
            a[axis] = random_int(0, shape_length(window.shape, axis) - 1);
            s[axis] = random_int(0, 1) ? 1 : random_int(2, 4);
        }
        picture_save("w.tif", window);
        assert_gives(text_of("stencil w.tif %s anchor=%dx%dx%d stride=%dx%dx%d edge=%s", cases[which].options,
                             a[0], a[1], a[2], s[0], s[1], s[2], geometry.edge),
                     picture, plain_stencil(picture, window, geometry, cases[which].reduce),
                     promised_accuracy(picture, cases[which].gain));
    }
}

static Picture box(int side) {
    Picture window = picture_new(picture_shape(side, side, 1, 1, SAMPLE_F32));
    for (size_t i = 0; i < picture_count(window); i++)
        window.values[i] = 1;
    return window;
}

static void deviation_ignores_a_large_offset(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(40, 20, 1, 1, SAMPLE_F32)), window = box(11);
    for (size_t i = 0; i < picture_count(picture); i++)
        picture.values[i] = (float)(1e6 + picture.values[i] / 100);
    assert_gives("stencil 11 reduce=std", picture,
                 plain_stencil(picture, window, plain_geometry(window, "reflect"), weighted_deviation), 1e-5);
}

static void flat_stays_flat_under_a_large_window(void **state) {
    (void)state;
    Picture picture = picture_new(picture_shape(30, 10, 1, 1, SAMPLE_U16));
    for (size_t i = 0; i < picture_count(picture); i++)
        picture.values[i] = 40001;
    assert_gives("stencil 151 reduce=mean", picture, picture, 0.01);
    assert_gives("stencil ball:5 reduce=std", picture, picture_new(picture.shape), 0);
}

static void nan_stays_in_its_windows(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(70, 30, 1, 1, SAMPLE_F32)), window = box(7);
    *picture_at(picture, 20, 12, 0, 0) = NAN;
    *picture_at(picture, 50, 12, 0, 0) = INFINITY;
    Placing geometry = plain_geometry(window, "reflect");
    assert_gives("stencil 7 reduce=mean", picture, plain_stencil(picture, window, geometry, mean), 1e-3);
    assert_gives("stencil 7 map=v+k reduce=max", picture,
                 plain_stencil(picture, window, geometry, raised_maximum), 1e-4);
    assert_gives("stencil 7 reduce=std", picture,
                 plain_stencil(picture, window, geometry, weighted_deviation), 1e-3);
}

static void positions_and_alpha_are_the_anchors(void **state) {
    (void)state;
    Picture picture = picture_noise(picture_shape(41, 11, 1, 2, SAMPLE_U8));
    picture.has_alpha = true;
    Picture wanted = picture_new(picture_shape(13, 3, 1, 2, SAMPLE_F32));
    FOR_EACH_SAMPLE (wanted)
        *picture_at(wanted, x, y, z, c) =
            c ? *picture_at(picture, 3 * x + 2, 3 * y + 2, z, c) : 3 * x + 100 * (3 * y + 2);
    assert_gives("stencil 5 map='x + dx + 100*y' reduce=min stride=3 edge=valid", picture, wanted, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(every_reduction_on_any_geometry),      PICTURE_TEST(deviation_ignores_a_large_offset),
        PICTURE_TEST(flat_stays_flat_under_a_large_window), PICTURE_TEST(nan_stays_in_its_windows),
        PICTURE_TEST(positions_and_alpha_are_the_anchors),
    };
    return RUN_PICTURE_TESTS(tests);
}
