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

/* Whole numbers are summed in stretches, and near white the longest only just fit their integers. */
static void stats_of_whole_numbers(void **state) {
    (void)state;
    for (int round = 0; round < 6; round++) {
        SampleType type = round % 2 ? SAMPLE_U8 : SAMPLE_U16;
        Picture in = picture_noise(picture_shape(round < 2 ? random_int(1, 90) : 70001, 2, 1, 1, type)),
                wanted = empty_table(8, 1);
        for (size_t i = 0; round >= 4 && i < picture_count(in); i++)
            in.values[i] = sample_white(type) - (random_int(0, 999) == 0);
        double *values = picture_memory(picture_count(in), sizeof *values);
        memcpy(values, in.values, picture_count(in) * sizeof *values);
        Summary s = summary_of(values, (int)picture_count(in));
        add_row(&wanted, (double[]){0, 0, s.count, s.min, s.max, s.mean, s.std, s.sum});
        assert_gives("stats", in, wanted, 1e-7);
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

/* One channel of a page, without NaN. Returns how many there are. */
static int present_values(Picture picture, int page, int channel, double *values) {
    int count = 0;
    FOR_EACH_SAMPLE (picture)
        if (z == page && c == channel && !isnan(*picture_at(picture, x, y, z, c)))
            values[count++] = *picture_at(picture, x, y, z, c);
    return count;
}

static Picture last_columns(Picture table, int count) {
    Picture part = empty_table(count, table.shape.height);
    for (int y = 0; y < table.shape.height; y++)
        add_row(&part, picture_at(table, table.shape.width - count, y, 0, 0));
    return part;
}

static void percentiles_are_exact_samples(void **state) {
    (void)state;
    static const int tenths[] = {0, 184, 500, 995, 1000};
    for (int round = 0; round < 20; round++) {
        Picture picture = noise_with_gaps(round, random_int(1, 3)), wanted = empty_table(5, 15);
        double *values = picture_memory(picture_count(picture), sizeof *values), cells[5];
        for (int row = 0; row < picture.shape.slices * picture.shape.channels; row++) {
            int count =
                present_values(picture, row / picture.shape.channels, row % picture.shape.channels, values);
            summary_of(values, count);
            for (int i = 0; i < 5; i++)
                cells[i] = count ? values[int_min(count * tenths[i] / 1000, count - 1)] : NAN;
            add_row(&wanted, cells);
        }
        assert_pictures_close(last_columns(evaluate("stats percentiles=0,18.4,50,99.5,100", picture), 5),
                              wanted, 0, "percentiles");
    }
}

static void a_histogram_counts_each_sample_once(void **state) {
    (void)state;
    for (int round = 0; round < 20; round++) {
        Picture picture = noise_with_gaps(round, 1);
        int bins = random_int(1, 40);
        Picture table = evaluate(text_of(round % 2 ? "histogram %d" : "histogram %d 16 80", bins), picture);
        assert_int_equal(table.shape.height, bins * picture.shape.slices);
        double *values = picture_memory(picture_count(picture), sizeof *values);
        for (int row = 0; row < table.shape.height; row++) {
            const double *cells = picture_at(table, 0, row, 0, 0), low = cells[2], high = cells[3];
            int count = present_values(picture, row / bins, 0, values), inside = 0, total = 0;
            for (int i = 0; i < count; i++)
                inside +=
                    values[i] >= low && (values[i] < high || (values[i] == high && row % bins == bins - 1));
            assert_int_equal((int)cells[4], inside);
            for (int bin = 0; bin < bins; bin++)
                total += (int)*picture_at(table, 4, row / bins * bins + bin, 0, 0);
            assert_true(round % 2 == 0 || total == count);
        }
    }
}

static void a_large_16_bit_histogram_is_exact(void **state) {
    (void)state;
    enum { BINS = 7, LOW = 100, BIN_WIDTH = 9000, HIGH = LOW + BINS * BIN_WIDTH };
    Picture in = picture_noise(picture_shape(1001, 600, 1, 1, SAMPLE_U16));
    int counts[BINS] = {0};
    for (size_t i = 0; i < picture_count(in); i++)
        if (in.values[i] >= LOW && in.values[i] <= HIGH)
            counts[(int)fmin((in.values[i] - LOW) / BIN_WIDTH, BINS - 1)]++;
    Picture table = evaluate(text_of("histogram %d %d %d", BINS, LOW, HIGH), in);
    for (int bin = 0; bin < BINS; bin++)
        assert_int_equal((int)*picture_at(table, 4, bin, 0, 0), counts[bin]);
}

static bool is_of(Picture labels, int label, int x, int y) {
    return picture_extended(labels, x, y, 0, 0, "zero") == label;
}

/* Perimeter, circularity, and the two axes. */
static void plain_shape(Picture labels, int label, double *cells) {
    double area = 0, straight = 0, slanted = 0, sums[5] = {0};
    FOR_EACH_SAMPLE (labels) {
        if (!is_of(labels, label, x, y))
            continue;
        area++;
        straight += !is_of(labels, label, x - 1, y) + !is_of(labels, label, x, y - 1);
        slanted += !is_of(labels, label, x - 1, y - 1) + !is_of(labels, label, x + 1, y - 1);
        const int terms[] = {x, y, x * x, x * y, y * y};
        for (int i = 0; i < 5; i++)
            sums[i] += terms[i];
    }
    double xx = sums[2] / area - pow(sums[0] / area, 2), yy = sums[4] / area - pow(sums[1] / area, 2);
    double xy = sums[3] / area - sums[0] * sums[1] / area / area, root = sqrt(pow(xx - yy, 2) + 4 * xy * xy);
    cells[0] = M_PI / 4 * (straight + slanted / M_SQRT2);
    cells[1] = 4 * M_PI * area / pow(cells[0], 2);
    cells[2] = 4 * sqrt((xx + yy + root) / 2);
    cells[3] = 4 * sqrt(fmax(xx + yy - root, 0) / 2);
}

static void regions_have_spreads_medians_and_shapes(void **state) {
    (void)state;
    for (int round = 0; round < 15; round++) {
        Picture picture = noise_with_gaps(round, 1);
        picture.shape.slices = 1;
        Picture labels = small_numbers(picture.shape, 4);
        picture_save("labels.tif", labels);
        Picture table = evaluate("measure labels.tif with=shape,median,std", picture),
                extra = last_columns(table, 7);
        double *values = picture_memory(picture_count(picture), sizeof *values);
        Picture wanted = empty_table(7, table.shape.height);
        for (int row = 0; row < table.shape.height; row++) {
            int label = (int)*picture_at(table, 1, row, 0, 0), count = 0;
            for (size_t i = 0; i < picture_count(picture); i++)
                if (labels.values[i] == label && !isnan(picture.values[i]))
                    values[count++] = picture.values[i];
            Summary summary = summary_of(values, count);
            double cells[] = {summary.std, summary.median, 0, 0, 0, 0, *picture_at(extra, 6, row, 0, 0)};
            plain_shape(labels, label, cells + 2);
            add_row(&wanted, cells);
        }
        assert_pictures_close(extra, wanted, 1e-3, "measure");
    }
}

/* A disc of 10 um, in pixels that are twice as high as wide, and a line that falls to the right. */
static void shapes_follow_the_spacing(void **state) {
    (void)state;
    Picture picture = picture_new(picture_shape(200, 100, 1, 1, SAMPLE_U8));
    FOR_EACH_SAMPLE (picture)
        *picture_at(picture, x, y, z, c) =
            hypot((x - 100) * 0.125, (y - 50) * 0.25) < 10 ? 1 : 2 * (x == 2 * y && x < 20);
    const Unit *micron = length_unit_named(span_of("um"));
    Evaluation how = {.spacing = {{0.125, 0, micron}, {0.25, 0, micron}}};
    Picture table = evaluate_with("measure (copy) with=shape units=yes", picture, how),
            shapes = last_columns(table, 6);
    assert_float_equal(*picture_at(table, 3, 0, 0, 0), 100 * M_PI, 1);
    assert_float_equal(*picture_at(table, 4, 0, 0, 0), 12.5, 1e-9);
    const double disc[] = {20 * M_PI, 1, 20, 20};
    for (int i = 0; i < 4; i++)
        assert_float_equal(shapes.values[i], disc[i], 0.02 * disc[i]);
    assert_float_equal(*picture_at(shapes, 4, 1, 0, 0), 45, 1e-6);
    Picture summary = evaluate_with("measure (copy) summary=yes units=yes", picture, how);
    assert_true(summary.shape.height == 1 && summary.values[1] == 2);
    assert_float_equal(summary.values[2], *picture_at(table, 3, 0, 0, 0) + 10 / 32.0, 1e-9);
    assert_non_null(strstr(evaluate_failure("measure (copy) units=yes", picture), "--spacing"));
    assert_non_null(strstr(evaluate_failure("measure (copy) with=shap", picture), "did you mean shape"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(percentiles_are_exact_samples),
        PICTURE_TEST(a_histogram_counts_each_sample_once),
        PICTURE_TEST(a_large_16_bit_histogram_is_exact),
        PICTURE_TEST(regions_have_spreads_medians_and_shapes),
        PICTURE_TEST(shapes_follow_the_spacing),

        PICTURE_TEST(stats_leave_out_nan_and_the_mask),
        PICTURE_TEST(stats_of_whole_numbers),
        PICTURE_TEST(measure_describes_each_label),
        PICTURE_TEST(peaks_break_ties_in_reading_order),
        PICTURE_TEST(compare_matches_depths_alpha_and_nan),
        PICTURE_TEST(projections_along_every_axis),
    };
    return RUN_PICTURE_TESTS(tests);
}
