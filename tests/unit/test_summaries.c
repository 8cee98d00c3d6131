/* Tables and projections, against sums and sorts in double precision. */
#include "support/evaluate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

typedef struct {
    double count, min, max, mean, std, sum, median;
} Summary;

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts `values`, none of which is NaN. */
static Summary summary_of(double *values, int count) {
    if (count == 0)
        return (Summary){0, NAN, NAN, NAN, NAN, NAN, NAN};
    qsort(values, (size_t)count, sizeof *values, ascending);
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++)
        sum += values[i];
    for (int i = 0; i < count; i++)
        squares += pow(values[i] - sum / count, 2);
    return (Summary){count,
                     values[0],
                     values[count - 1],
                     sum / count,
                     sqrt(squares / count),
                     sum,
                     (values[(count - 1) / 2] + values[count / 2]) / 2};
}

/* Tall ones span several strips. */
static Picture noise_with_gaps(int round, int channels) {
    Picture picture =
        picture_noise(picture_shape(random_int(1, round % 5 ? 90 : 9), round % 5 ? random_int(1, 20) : 1100,
                                    random_int(1, 5), channels, random_type()));
    for (size_t i = 0; picture.shape.type == SAMPLE_F32 && i < picture_count(picture);
         i += (size_t)random_int(1, 30))
        picture.values[i] = NAN;
    return picture;
}

static Picture small_numbers(Shape shape, int most) {
    Picture picture = picture_new(picture_shape(shape.width, shape.height, shape.slices, 1, SAMPLE_U8));
    for (size_t i = 0; i < picture_count(picture); i++)
        picture.values[i] = i > 0 && random_int(0, 3) ? picture.values[i - 1] : random_int(0, most);
    return picture;
}

static void add_row(Picture *table, const double *cells) {
    memcpy(picture_at(*table, 0, table->shape.height++, 0, 0), cells, table->shape.width * sizeof *cells);
}

static Picture empty_table(int columns, int most_rows) {
    Picture table = picture_new(picture_shape(columns, most_rows, 1, 1, SAMPLE_F32));
    table.shape.height = 0;
    return table;
}

static void stats_leave_out_nan_and_the_mask(void **state) {
    (void)state;
    for (int round = 0; round < 15; round++) {
        Picture in = noise_with_gaps(round, random_int(1, 3)), mask = small_numbers(in.shape, 1),
                wanted = empty_table(8, 15);
        double *values = picture_memory(picture_count(in), sizeof *values);
        bool whole = round % 2;
        for (int page = 0; page < (whole ? 1 : in.shape.slices); page++) {
            for (int channel = 0; channel < in.shape.channels; channel++) {
                int count = 0;
                FOR_EACH_SAMPLE (mask)
                    if ((whole || z == page) && *picture_at(mask, x, y, z, 0) &&
                        !isnan(*picture_at(in, x, y, z, channel)))
                        values[count++] = *picture_at(in, x, y, z, channel);
                Summary s = summary_of(values, count);
                add_row(&wanted, (double[]){page, channel, s.count, s.min, s.max, s.mean, s.std, s.sum});
            }
        }
        picture_save("mask.tif", mask);
        assert_gives(whole ? "stats mask=mask.tif pages=all" : "stats mask=mask.tif", in, wanted, 1e-7);
    }
}

static void measure_describes_each_label(void **state) {
    (void)state;
    for (int round = 0; round < 15; round++) {
        Picture in = noise_with_gaps(round, random_int(1, 2)), labels = small_numbers(in.shape, 20),
                wanted = empty_table(17, 40);
        double *values = picture_memory(picture_count(in), sizeof *values);
        for (int i = 0; i < 20 * in.shape.channels; i++) {
            int label = 1 + i / in.shape.channels, channel = i % in.shape.channels, count = 0;
            double area = 0, sum[3] = {0}, low[3] = {1e9, 1e9, 1e9}, high[3] = {0};
            FOR_EACH_SAMPLE (labels) {
                if (*picture_at(labels, x, y, z, 0) != label)
                    continue;
                const double at[] = {x, y, z};
                for (int axis = 0; axis < AXIS_COUNT; axis++) {
                    sum[axis] += at[axis];
                    low[axis] = fmin(low[axis], at[axis]);
                    high[axis] = fmax(high[axis], at[axis] + 1);
                }
                area++;
                count += !isnan(values[count] = *picture_at(in, x, y, z, channel));
            }
            Summary s = summary_of(values, count);
            if (area > 0)
                add_row(&wanted, (double[]){0, label, channel, area, sum[0] / area, sum[1] / area,
                                            sum[2] / area, low[0], low[1], low[2], high[0] - low[0],
                                            high[1] - low[1], high[2] - low[2], s.mean, s.min, s.max, s.sum});
        }
        picture_save("labels.tif", labels);
        assert_gives("measure labels.tif pages=all", in, wanted, 1e-7);
    }
}

static bool is_peak(Picture in, int u, int v, int w, int side) {
    Picture window = {picture_shape(side, side, 3, 1, SAMPLE_U8)};
    double own = *picture_at(in, u, v, w, 0);
    FOR_EACH_SAMPLE (window) {
        int dx = x - side / 2, dy = y - side / 2, dz = z - 1, order = dz ? dz : dy ? dy : dx;
        double other = picture_extended(in, u + dx, v + dy, w + dz, 0, "-1");
        if (order < 0 ? other >= own : other > own)
            return false;
    }
    return own > 2;
}

static void peaks_break_ties_in_reading_order(void **state) {
    (void)state;
    for (int round = 0; round < 10; round++) {
        Picture in = small_numbers(noise_with_gaps(round, 1).shape, 6),
                wanted = empty_table(5, (int)picture_count(in));
        int side = random_int(1, 6), most = round % 2 ? 7 : 100000;
        for (int level = 6; level > 0; level--)
            FOR_EACH_SAMPLE (in)
                if (*picture_at(in, x, y, z, 0) == level && wanted.shape.height < most &&
                    is_peak(in, x, y, z, side))
                    add_row(&wanted, (double[]){0, x, y, z, level});
        assert_gives(text_of("peaks %dx%dx3 above=2 count=%d", side, side, most), in, wanted, 0);
    }
}

static void assert_row(const char *pipeline, Picture in, int columns, const double *cells) {
    Picture wanted = empty_table(columns, 1);
    add_row(&wanted, cells);
    assert_gives(pipeline, in, wanted, 1e-6);
}

static void compare_matches_depths_alpha_and_nan(void **state) {
    (void)state;
    Picture gray = picture_noise(picture_shape(70, 3, 1, 1, SAMPLE_U8)),
            deep = picture_new(picture_shape(70, 3, 1, 4, SAMPLE_U16));
    deep.has_alpha = true;
    FOR_EACH_SAMPLE (deep)
        *picture_at(deep, x, y, z, c) = 257 * (c < 3 ? *picture_at(gray, x, y, z, 0) : 255);
    picture_save("deep.tif", deep);
    assert_row("compare deep.tif", gray, 5, (double[]){0, 0, 0, 0, INFINITY});
    *picture_at(deep, 69, 2, 0, 3) -= 257 * 4;
    picture_save("deep.tif", deep);
    double rmse = 4 / sqrt(70 * 3 * 4);
    assert_row("compare deep.tif", gray, 5, (double[]){0, 1, 4, rmse, 20 * log10(255 / rmse)});
    assert_row("expr \"x < 2 ? nan : x == 5 ? 1 / 0 : v\" | compare (expr \"x == 2 ? nan : v\")", gray, 5,
               (double[]){0, 3, INFINITY, INFINITY, -INFINITY});
}

static Picture projection_of(Picture in, const char *axes, int method, bool skips_nan) {
    Shape shape = in.shape, line = picture_shape(1, 1, 1, 1, SAMPLE_U8);
    for (const char *axis = axes; *axis; axis++) {
        line = shape_with_length(line, *axis - 'x', shape_length(shape, *axis - 'x'));
        shape = shape_with_length(shape, *axis - 'x', 1);
    }
    Picture out = picture_new(shape);
    int length = line.width * line.height * line.slices;
    double *values = picture_memory((size_t)length, sizeof *values);
    FOR_EACH_SAMPLE (out) {
        int count = 0;
        for (int i = 0; i < length; i++)
            count +=
                !isnan(values[count] = *picture_at(in, x + i % line.width, y + i / line.width % line.height,
                                                   z + i / line.width / line.height, c));
        Summary s = summary_of(values, count);
        const double results[] = {s.max, s.min, s.mean, s.sum, s.median, s.std};
        *picture_at(out, x, y, z, c) = count < length && method > 1 && !skips_nan ? NAN : results[method];
    }
    return out;
}

static void projections_along_every_axis(void **state) {
    (void)state;
    static const char *const methods[] = {"max", "min", "mean", "sum", "median", "std"}, *const axes[] = {
                                                                                             "x", "y", "z",
                                                                                             "xy", "xyz"};
    for (int round = 0; round < 90; round++) {
        int method = round % 6;
        const char *along = axes[round / 6 % 5],
                   *pipeline = text_of("project %s axis=%s", methods[method], along);
        Picture in = *along == 'z' && round > 30
                         ? picture_noise(picture_shape(19, 3, random_int(6, 70), 2, SAMPLE_F32))
                         : noise_with_gaps(round + 1, random_int(1, 3));
        Picture wanted = projection_of(in, along, method, true);
        double tolerance = 2e-6 * fmax(picture_largest(wanted), picture_largest(in));
        assert_gives(pipeline, in, projection_of(in, along, method, false), tolerance);
        assert_pictures_close(evaluate_with(pipeline, in, (Evaluation){DEPTH_FLOAT, .no_data = {true, NAN}}),
                              wanted, tolerance, pipeline);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(stats_leave_out_nan_and_the_mask),  PICTURE_TEST(measure_describes_each_label),
        PICTURE_TEST(peaks_break_ties_in_reading_order), PICTURE_TEST(compare_matches_depths_alpha_and_nan),
        PICTURE_TEST(projections_along_every_axis),
    };
    return RUN_PICTURE_TESTS(tests);
}
