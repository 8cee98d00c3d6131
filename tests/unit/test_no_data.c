/* Missing samples, huge markers, and what GDAL says of values. */
#include "support/image_files.h"

#include <float.h>
#include <math.h>
#include <string.h>
#include <tiffio.h>

#include "support/evaluate.h"
#include "support/tiffs.h"

static const Evaluation masked = {DEPTH_FLOAT, .no_data = {true, -9999}};

static Picture heights_with_holes(int slices, SampleType type) {
    Picture picture = picture_new(picture_shape(random_int(20, 70), random_int(20, 40), slices, 1, type));
    FOR_EACH_SAMPLE (picture)
        *picture_at(picture, x, y, z, c) =
            (x < 9 && y < 9) || random_int(0, 5) == 0 ? -9999 : random_int(400, 900);
    return picture;
}

static Picture part_of(Picture heights, bool values) {
    Picture part = picture_new(heights.shape);
    for (size_t i = 0; i < picture_count(part); i++)
        part.values[i] = heights.values[i] == -9999 ? 0 : values ? heights.values[i] : 1;
    return part;
}

static void means_leave_no_data_out(void **state) {
    (void)state;
    const char *const cases[][2] = {{"gaussian 1.5", "copy"},
                                    {"box 5x3 stride=2", "box 1 stride=2"},
                                    {"box disk:3 edge=wrap", "copy"},
                                    {"resize 37%", "resize 37% nearest"},
                                    {"resize 170% area", "resize 170% nearest"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Picture heights = heights_with_holes(1, i % 2 ? SAMPLE_S16 : SAMPLE_F32);
        Picture wanted = evaluate(cases[i][0], part_of(heights, true)),
                weights = evaluate(cases[i][0], part_of(heights, false));
        Picture nearest = evaluate(cases[i][1], heights);
        for (size_t k = 0; k < picture_count(wanted); k++)
            wanted.values[k] = nearest.values[k] == -9999 ? -9999 : wanted.values[k] / weights.values[k];
        assert_pictures_close(evaluate_with(cases[i][0], heights, masked), wanted, 0.02, cases[i][0]);
        assert_true(last_info().traits.no_data.value == -9999);
        assert_string_equal(last_warnings(), "");
    }
}

static void projections_skip_it_and_margins_are_made_of_it(void **state) {
    (void)state;
    Picture heights = heights_with_holes(6, SAMPLE_S16);
    Picture sums = evaluate("project sum", part_of(heights, true)),
            counts = evaluate("project sum", part_of(heights, false));
    Picture means = picture_new(sums.shape);
    for (size_t i = 0; i < picture_count(sums); i++) {
        means.values[i] = counts.values[i] ? sums.values[i] / counts.values[i] : -9999;
        sums.values[i] = counts.values[i] ? sums.values[i] : -9999;
    }
    assert_pictures_close(evaluate_with("project sum", heights, masked), sums, 0, "sum");
    assert_pictures_close(evaluate_with("project mean", heights, masked), means, 1e-3, "mean");
    assert_pictures_close(evaluate_with("pad 2", heights, masked), evaluate("pad 2 edge=-9999", heights), 0,
                          "pad");
    evaluate_with("multiply 0 | subtract 9999", heights, masked);
    assert_holds(last_warnings(), "now equal the no-data value");
    assert_holds(
        filter_file_failure("copy", "picture.tif", "o.tif", (Evaluation){DEPTH_8, .no_data = masked.no_data}),
        "cannot hold");
}

static void huge_samples_stay_in_their_windows(void **state) {
    (void)state;
    const char *const pipelines[] = {"gaussian 12", "box disk:14", "deconvolve [1 2 1] iterations=1"};
    for (int i = 0; i < 6; i++) {
        Picture picture = picture_noise(picture_shape(150, 70, 1, 1, SAMPLE_F32));
        for (size_t k = 0; k < picture_count(picture); k++)
            picture.values[k] = 500;
        picture.values[0] = i % 2 ? 2e30 : -FLT_MAX;
        Picture got = evaluate(pipelines[i / 2], picture);
        assert_true(i >= 4 || fabs(*picture_at(got, 5, 5, 0, 0)) > 1e25);
        FOR_EACH_SAMPLE (got)
            assert_true(x <= 48 || fabs(*picture_at(got, x, y, z, c) - 500) < 0.1);
    }
    Picture picture = picture_new(picture_shape(1, 1, 1, 1, SAMPLE_F32));
    picture.values[0] = -FLT_MAX;
    assert_true(evaluate("expr \"v == -3.4028235e+38\" | clip -3.4028235e+38 1", picture).values[0] == 1);
}

static void add_gdal_tags(struct tiff *tiff, int page) {
    (void)page;
    static const TIFFFieldInfo fields[] = {
        {TAG_GDAL_METADATA, -1, -1, TIFF_ASCII, FIELD_CUSTOM, 1, 0, "metadata"},
        {TAG_GDAL_NO_DATA, -1, -1, TIFF_ASCII, FIELD_CUSTOM, 1, 0, "no-data"}};
    TIFFMergeFieldInfo(tiff, fields, 2);
    TIFFSetField(tiff, TAG_GDAL_NO_DATA, "65535");
    TIFFSetField(tiff, TAG_GDAL_METADATA,
                 "<GDALMetadata><Item name=\"SCALE\" sample=\"0\" role=\"scale\">0.5</Item>"
                 "<Item name=\"SCALE\" sample=\"1\" role=\"scale\">0.01</Item>"
                 "<Item name=\"STATISTICS_MEAN\" sample=\"1\">7</Item></GDALMetadata>");
}

static bool output_holds(const char *text) {
    return blob_holds(folder_get("o.tif"), (Blob){(const unsigned char *)text, strlen(text)});
}

static void tags_stay_only_while_they_are_true(void **state) {
    (void)state;
    tiffs_make("in.tif", (TiffRecipe){.samples = 2, .bits = 16, .add_fields = add_gdal_tags});
    assert_string_equal(filter_file("channel 1 | crop 4x4", "in.tif", "o.tif", (Evaluation){0}), "");
    assert_true(output_holds("sample=\"0\" role=\"scale\">0.01<") && output_holds("65535"));
    assert_false(output_holds("0.5<") || output_holds("STATISTICS"));
    assert_holds(filter_file("gaussian 1", "in.tif", "o.tif", (Evaluation){0}), "--nodata");
    assert_true(output_holds("0.01") && !output_holds("65535"));
    assert_string_equal(filter_file("gaussian 1", "in.tif", "o.tif", (Evaluation){.uses_no_data_tags = true}),
                        "");
    assert_true(output_holds("65535"));
    assert_holds(filter_file("multiply 50%", "in.tif", "o.tif", (Evaluation){.uses_no_data_tags = true}),
                 "scale");
    assert_false(output_holds("0.01"));
    assert_holds(filter_file("copy", "in.tif", "o.tif", (Evaluation){DEPTH_8}), "no-data");
    assert_false(output_holds("0.01") || output_holds("65535"));
    assert_holds(filter_file("channel 0", "in.tif", "o.png", (Evaluation){0}), "only TIFF");
}

static void sparse_tiles_hold_the_no_data_value(void **state) {
    (void)state;
    for (int tagged = 0; tagged < 2; tagged++) {
        TIFF *tiff = TIFFOpen("in.tif", "w");
        const int fields[][2] = {{TAG_WIDTH, 32},
                                 {TAG_HEIGHT, 16},
                                 {TAG_BITS, 16},
                                 {TAG_TILE_WIDTH, 16},
                                 {TAG_TILE_ROWS, 16},
                                 {TAG_PHOTOMETRIC, 1},
                                 {TAG_COMPRESSION, tagged ? SCHEME_DEFLATE : SCHEME_LZW}};
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            TIFFSetField(tiff, (uint32_t)fields[i][0], fields[i][1]);
        if (tagged)
            add_gdal_tags(tiff, 0);
        uint16_t tile[256] = {7};
        TIFFWriteEncodedTile(tiff, 1, tile, sizeof tile);
        TIFFClose(tiff);
        ReadOptions options = raster_read_options();
        Raster got = raster_load("in.tif", &options, &(Error){0});
        assert_memory_equal((uint16_t *)got.pixels + 15, ((uint16_t[]){tagged ? 65535 : 0, 7}), 4);
        raster_free(&got);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(means_leave_no_data_out),
        FOLDER_TEST(projections_skip_it_and_margins_are_made_of_it),
        FOLDER_TEST(huge_samples_stay_in_their_windows),
        FOLDER_TEST(tags_stay_only_while_they_are_true),
        FOLDER_TEST(sparse_tiles_hold_the_no_data_value),
    };
    return cmocka_run_group_tests(tests, NULL, pictures_release);
}
