/* PNM, CSV, CMYK, stacks and pages, and what is refused. */
#include "support/image_files.h"

#include <float.h>
#include <lcms2.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "base/sizes.h"

static Raster raster_of(ImageInfo info, const void *samples) {
    Raster raster = raster_new(info);
    memcpy(raster.pixels, samples, raster.size);
    return raster;
}

static ImageInfo gray(int width, int height, SampleType type) {
    return image_info(width, height, 1, type, COLOUR_GRAY, false);
}

static void assert_pnm(Blob content, ImageInfo info, const void *samples) {
    Raster wanted = raster_of(info, samples);
    folder_put("a", content);
    assert_reads_as("a", &wanted);
    ReadOptions options = raster_read_options();
    Raster piped = raster_load(folder_pipe(content), &options, &(Error){0});
    assert_same_pixels(&piped, &wanted);
    raster_free(&piped);
    raster_free(&wanted);
}

static void pnm_as_programs_write_it(void **state) {
    (void)state;
    assert_pnm(BLOB_OF("P5\n2 1\n255\n\n "), gray(2, 1, SAMPLE_U8), "\n ");
    assert_pnm(BLOB_OF("P5\r\n# by hand\r\n2\t1 # sides\r\n255\r\nab\r\n"), gray(2, 1, SAMPLE_U8), "ab");
    assert_pnm(BLOB_OF("P5 3 1 15 \0\5\x0f"), gray(3, 1, SAMPLE_U8), (uint8_t[]){0, 85, 255});
    assert_pnm(BLOB_OF("P6 1 1 4095 \0\1\2\3\x0f\xff"), image_info(1, 1, 3, SAMPLE_U16, COLOUR_RGB, false),
               (uint16_t[]){1, 0x203, 4095});
    Reader *reader = assert_opens("a");
    assert_true(reader_section(reader, 0)->info.traits.values.white == 4095);
    assert_false(reader_section(reader, 0)->sequential);
    reader_close(reader);

    Raster image = raster_of(gray(2, 1, SAMPLE_U16), (uint16_t[]){0x6162, 0x6364});
    assert_written("a", &image, NULL, raster_write_options(&pnm_format));
    assert_string_equal(folder_get("a").data, "P5\n2 1\n65535\nabcd");
    raster_free(&image);
}

static void unreadable_files_are_named(void **state) {
    (void)state;
    const struct {
        Blob content;
        const char *cause;
    } cases[] = {
        {BLOB_OF(""), "empty"},
        {BLOB_OF("hello"), "not a PNG, JPEG, TIFF"},
        {BLOB_OF("qoif"), "QOI is not supported"},
        {BLOB_OF("RIFF\0\0\0\0WEBPVP8 "), "WebP"},
        {BLOB_OF("qoif"), "QOI"},
        {BLOB_OF("P2 1 1 255 700"), "over the maxval"},
        {BLOB_OF("P5 2 2"), "truncated"},
        {BLOB_OF("P5 2 2 255 abc"), "truncated; --salvage"},
        {BLOB_OF("P5 0 2 255 "), "width"},
        {BLOB_OF("P5 2 -2 255 "), "height"},
        {BLOB_OF("P5 1 1 65536 ab"), "maxval"},
        {BLOB_OF("P5 4294967297 1 255 a"), "1,000,000"},
        {BLOB_OF("P5 1 1 255 aP5 1 1 255 b"), "several images"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        folder_put("in.png", cases[i].content);
        assert_unreadable("in.png", NULL, cases[i].cause);
    }
    assert_unreadable("absent", NULL, "No such file");
    assert_unreadable(".", NULL, "Is a directory");
}

static void csv_is_short_and_exact(void **state) {
    (void)state;
    Raster image = raster_of(gray(4, 2, SAMPLE_F32),
                             (float[]){0.1f, 1000000, -2.5f, 1.0f / 3, NAN, -INFINITY, -FLT_MIN, 1e20f});
    assert_written("a.csv", &image, NULL, raster_write_options(&csv_format));
    assert_string_equal(folder_get("a.csv").data,
                        "0.1,1000000,-2.5,0.33333334\nnan,-inf,-1.1754944e-38,1e+20\n");
    raster_free(&image);

    image = raster_noise(gray(100, 200, SAMPLE_F32), 9);
    assert_written("a.csv", &image, NULL, raster_write_options(&csv_format));
    char *at = (char *)folder_get("a.csv").data;
    for (int i = 0; i < 100 * 200; i++) {
        float wanted = ((float *)image.pixels)[i], got = strtof(at, &at);
        assert_true(got == wanted || (isnan(got) && isnan(wanted)));
        assert_int_equal(*at++, i % 100 == 99 ? '\n' : ',');
    }
    raster_free(&image);
}

static void what_a_format_cannot_hold_is_refused(void **state) {
    (void)state;
    ImageInfo pages = gray(2, 2, SAMPLE_U8);
    pages.shape.slices = 2;
    const struct {
        const Format *format;
        ImageInfo info;
        const char *cause;
        Compression compression;
    } cases[] = {
        {&png_format, pages, "PNG holds one page, not 2"},
        {&png_format, gray(2, 2, SAMPLE_F32), "normalize"},
        {&png_format, image_info(2, 2, 4, SAMPLE_U8, COLOUR_BANDS, false), "4 channels"},
        {&png_format, gray(2, 2, SAMPLE_U8), "'lzw'; it has none, fast, best", COMPRESSION_LZW},
        {&jpeg_format, gray(2, 2, SAMPLE_U8), "-q", COMPRESSION_LZW},
        {&jpeg_format, gray(65501, 1, SAMPLE_U8), "65,500"},
        {&pnm_format, image_info(2, 2, 2, SAMPLE_U8, COLOUR_GRAY, true), "alpha"},
        {&csv_format, image_info(2, 2, 3, SAMPLE_F32, COLOUR_RGB, false), "one channel"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Raster image = raster_new(cases[i].info);
        WriteOptions options = raster_write_options(cases[i].format);
        options.compression = cases[i].compression;
        Error error = {0};
        assert_false(raster_write((WriteTarget){"new/out"}, &image, NULL, &options, &error));
        assert_holds(error.message, "new/out: ");
        assert_holds(error.message, cases[i].cause);
        raster_free(&image);
    }
    assert_int_equal(folder_count("."), 0);
}

static void extensions_in_any_case(void **state) {
    (void)state;
    assert_ptr_equal(format_of_extension("a.png/b.JPeG"), &jpeg_format);
    assert_ptr_equal(format_of_extension("b.pgm"), &pnm_format);
    assert_ptr_equal(format_named("tiff"), &tiff_format);
    assert_false(format_of_extension("a.png/b") || format_of_extension("b.") || format_of_extension("png") ||
                 format_named("jp"));
}

/* A press whose colour inks are all clear: only black darkens the paper. */
static cmsInt32Number only_black_prints(const cmsUInt16Number inks[], cmsUInt16Number lab[], void *context) {
    (void)context;
    cmsFloat2LabEncoded(lab, &(cmsCIELab){100 - inks[3] / 655.35, 0, 0});
    return TRUE;
}

static Blob press_profile(void) {
    cmsHPROFILE profile = cmsCreateProfilePlaceholder(NULL);
    cmsSetProfileVersion(profile, 2.1);
    cmsSetDeviceClass(profile, cmsSigInputClass);
    cmsSetColorSpace(profile, cmsSigCmykData);
    cmsSetPCS(profile, cmsSigLabData);
    cmsPipeline *table = cmsPipelineAlloc(NULL, 4, 3);
    cmsStage *grid = cmsStageAllocCLut16bit(NULL, 2, 4, 3, NULL);
    cmsStageSampleCLut16bit(grid, only_black_prints, NULL, 0);
    cmsPipelineInsertStage(table, cmsAT_END, grid);
    cmsWriteTag(profile, cmsSigAToB0Tag, table);
    cmsUInt32Number size = 4096;
    unsigned char *data = arena_alloc(folder_arena(), size, 1);
    assert_true(cmsSaveProfileToMem(profile, data, &size));
    cmsPipelineFree(table);
    cmsCloseProfile(profile);
    return (Blob){data, size};
}

static void cmyk_becomes_rgb_through_its_profile(void **state) {
    (void)state;
    Raster inks = raster_of(image_info(2, 1, 5, SAMPLE_U8, COLOUR_CMYK, true),
                            (uint8_t[]){0, 255, 255, 0, 9, 0, 0, 0, 255, 99});
    Raster wanted =
        raster_of(image_info(2, 1, 4, SAMPLE_U8, COLOUR_RGB, true), (uint8_t[]){255, 0, 0, 9, 0, 0, 0, 99});
    assert_written("a.png", &inks, NULL, raster_write_options(&png_format));
    assert_reads_as("a.png", &wanted);

    Metadata metadata = {.icc = press_profile()};
    assert_written("a.png", &inks, &metadata, raster_write_options(&png_format));
    Reader *reader = assert_opens("a.png");
    Raster got = raster_read(reader, 0, 0, 1, &(Error){0});
    wanted.pixels[1] = wanted.pixels[2] = 255;
    for (size_t i = 0; i < wanted.size; i++)
        assert_in_range(abs(got.pixels[i] - wanted.pixels[i]), 0, 3);
    assert_int_equal(reader_section(reader, 0)->metadata->icc.size, 0);
    reader_close(reader);

    memset((unsigned char *)metadata.icc.data + 128, 0, 4); /* the count of its tables */
    assert_written("a.png", &inks, &metadata, raster_write_options(&png_format));
    assert_holds(folder_take_warnings(), "profile is unusable");
    raster_free(&inks);
    raster_free(&wanted);
    raster_free(&got);
}

static char *name_page(void *context, int page, Error *error) {
    (void)context, (void)error;
    char name[32];
    snprintf(name, sizeof name, "pages/%d", page);
    return strdup(name);
}

static void pages_go_apart_and_stack_again(void **state) {
    (void)state;
    enum { PAGES = 100 };
    ImageInfo info = gray(7, 5, SAMPLE_U16);
    info.shape.slices = PAGES;
    Raster volume = raster_noise(info, 2);
    WriteOptions writing = raster_write_options(&png_format);
    Error error = {0};
    assert_true(raster_write((WriteTarget){"pages", name_page}, &volume, NULL, &writing, &error));
    assert_int_equal(folder_count("pages"), PAGES);

    char *paths[PAGES + 1] = {[PAGES] = strdup(folder_pipe(BLOB_OF("P5 1 1 255 z")))};
    for (int i = 0; i < PAGES; i++)
        paths[i] = name_page(NULL, i, &error);
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){PAGES / 2, usual.rlim_max});
    ReadOptions reading = raster_read_options();
    Reader *reader = reader_open_stack((const char *const *)paths, PAGES + 1, &reading, &error);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_string_equal(error.message, "");
    assert_int_equal(reader_section_count(reader), 2);
    assert_int_equal(reader_section(reader, 0)->info.shape.slices, PAGES);
    assert_int_equal(reader_page_count(reader), PAGES + 1);
    for (int i = 0; i < 2 * PAGES; i++) {
        int page = i / 2 * 37 % PAGES; /* out of order, and each twice */
        Raster got = raster_read(reader, 0, page, 2, &error);
        assert_memory_equal(got.pixels, volume.pixels + (size_t)page * got.size, got.size);
        raster_free(&got);
    }
    Raster piped = raster_read(reader, 1, PAGES, 1, &error);
    assert_int_equal(piped.pixels[0], 'z');
    folder_put("pages/3", BLOB_OF("P5 1 1 255 z"));
    assert_null(raster_read(reader, 0, 3, 2, &error).pixels);
    assert_holds(error.message, "pages/3: the file changed");
    reader_close(reader);
    for (int i = 0; i <= PAGES; i++)
        free(paths[i]);
    raster_free(&piped);
    raster_free(&volume);
}

static Reader *open_stack(const char *const *paths, int count, PaletteUse palettes) {
    ReadOptions options = raster_read_options();
    options.palettes = palettes;
    options.losses = folder_losses();
    Error error = {0};
    Reader *reader = reader_open_stack(paths, count, &options, &error);
    assert_string_equal(error.message, "");
    return reader;
}

static int count_runs(const char *first, const char *second, PaletteUse palettes) {
    Reader *reader = open_stack((const char *[]){first, first, second}, 3, palettes);
    int count = reader_section_count(reader);
    reader_close(reader);
    assert_string_equal(folder_take_warnings(), "");
    return count;
}

static void members_of_another_meaning_start_a_section(void **state) {
    (void)state;
    WriteOptions options = raster_write_options(&png_format);
    Raster image = raster_new(gray(2, 2, SAMPLE_U8));
    Chunk linear = {NULL, "gAMA", BLOB_OF("\0\1\x86\xa0")};
    assert_written("plain", &image, NULL, options);
    assert_written("linear", &image, &(Metadata){.png_colour = &linear}, options);
    assert_int_equal(count_runs("linear", "linear", PALETTE_APPLIED), 1);
    assert_int_equal(count_runs("plain", "linear", PALETTE_APPLIED), 2);

    Palette *palette = palette_new(folder_arena(), 2, 1);
    image.info.traits.colour.palette = palette;
    image.info.traits.colour.palette_use = PALETTE_INDEXED;
    palette->colours[0][0] = UINT16_MAX;
    assert_written("red", &image, NULL, options);
    palette->colours[0][1] = UINT16_MAX;
    assert_written("yellow", &image, NULL, options);
    assert_int_equal(count_runs("red", "yellow", PALETTE_APPLIED), 1);
    assert_int_equal(count_runs("red", "red", PALETTE_INDEXED), 1);
    assert_int_equal(count_runs("red", "yellow", PALETTE_INDEXED), 2);
    assert_int_equal(count_runs("red", "yellow", PALETTE_RETAINED), 2);
    raster_free(&image);
}

/* Reading a PNG's last row finds the picture after it. */
static void a_member_tells_each_loss_once(void **state) {
    (void)state;
    Raster image = raster_new(gray(2, 2, SAMPLE_U8));
    assert_written("one", &image, NULL, raster_write_options(&png_format));
    Blob two;
    assert_true(blob_join(&two, folder_get("one"), folder_get("one"), folder_arena(), &(Error){0}));
    folder_put("two", two);
    Reader *reader = open_stack((const char *[]){"one", "two"}, 2, PALETTE_APPLIED);
    for (int i = 0; i < 4; i++) {
        Raster page = raster_read(reader, 0, i % 2, 1, &(Error){0});
        assert_same_pixels(&page, &image);
        raster_free(&page);
    }
    const char *told = folder_take_warnings();
    assert_holds(told, "two: dropped a further picture");
    assert_string_equal(strchr(told, '\n'), "\n");
    reader_close(reader);
    raster_free(&image);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(pnm_as_programs_write_it),       FOLDER_TEST(unreadable_files_are_named),
        FOLDER_TEST(csv_is_short_and_exact),         FOLDER_TEST(what_a_format_cannot_hold_is_refused),
        FOLDER_TEST(extensions_in_any_case),         FOLDER_TEST(cmyk_becomes_rgb_through_its_profile),
        FOLDER_TEST(pages_go_apart_and_stack_again), FOLDER_TEST(members_of_another_meaning_start_a_section),
        FOLDER_TEST(a_member_tells_each_loss_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
