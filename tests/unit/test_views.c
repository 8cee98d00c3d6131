/* Uncompressed files give the same results whether their rows are read, or viewed where they lie. */
#include "support/evaluate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/rasters.h"
#include "support/tiffs.h"

static const char *const pipelines[] = {
    "copy",
    "resize 37% nearest",
    "resize 60% antialias=no",
    "crop 9x7+3+2",
    "rotate 90",
    "flip vertical | invert",
    "normalize",
    "gaussian 1",
    "median 3",
    "gray | clahe",
    "gray | threshold otsu",
};

/* Under so low a limit on memory, nothing is viewed. */
static const Evaluation by_reads = {.memory = 200 << 20}, by_views = {.prefers_views = true};

static void assert_same_file(const char *one, const char *other, const char *what) {
    FILE *files[] = {fopen(one, "rb"), fopen(other, "rb")};
    assert_true(files[0] && files[1]);
    for (int byte = 0; byte != EOF;) {
        byte = getc(files[0]);
        if (byte != getc(files[1]))
            fail_msg("%s: the results differ", what);
    }
    fclose(files[0]);
    fclose(files[1]);
}

static void assert_views_change_nothing(const char *path) {
    for (size_t i = 0; i < COUNT_OF(pipelines); i++) {
        filter_file(pipelines[i], path, "read.npy", by_reads);
        filter_file(pipelines[i], path, "viewed.npy", by_views);
        assert_same_file("read.npy", "viewed.npy", text_of("%s on %s", pipelines[i], path));
    }
}

static bool gives_views(const char *path) {
    ReadOptions options = raster_read_options();
    options.prefers_views = true;
    Reader *reader = reader_open(path, &options, &(Error){0});
    assert_non_null(reader);
    bool gives = reader_section(reader, 0)->gives_views;
    reader_close(reader);
    return gives;
}

static void plain_files_are_viewed(void **state) {
    (void)state;
    for (int i = 0; i < 6; i++) {
        SampleType type = (SampleType[]){SAMPLE_U8, SAMPLE_U16, SAMPLE_F32}[i % 3];
        Shape shape = picture_shape(random_int(12, 700), random_int(9, 90), 1, i < 3 ? 1 : 3, type);
        picture_save("a.tif", picture_noise(shape));
        filter_file("copy", "a.tif", "a.npy", by_reads);
        assert_true(gives_views("a.tif") && gives_views("a.npy"));
        assert_views_change_nothing("a.tif");
        assert_views_change_nothing("a.npy");
        if (type == SAMPLE_F32)
            continue;
        filter_file("copy", "a.tif", "a.pnm", by_reads);
        assert_int_equal(gives_views("a.pnm"), type == SAMPLE_U8);
        assert_views_change_nothing("a.pnm");
    }
}

/* Only these are wide enough for a window to take views, which have no margins. */
static void windows_on_wide_files_agree(void **state) {
    (void)state;
    static const char *const stages[] = {"gaussian 2", "kernel [1 2 1; 0 3 1; 4 1 1] normalize=yes",
                                         "erode disk:5", "crop 1100x9+70+2 | unsharp 1"};
    for (size_t round = 0; round < 3 * COUNT_OF(stages); round++) {
        Shape shape = picture_shape(random_int(1200, 1500), random_int(11, 30), 1, round % 3 == 1 ? 3 : 1,
                                    round % 3 == 2 ? SAMPLE_U16 : SAMPLE_U8);
        picture_save("a.tif", picture_noise(shape));
        const char *pipeline = text_of("%s edge=%s", stages[round / 3], round % 2 ? "mirror" : "9");
        filter_file(pipeline, "a.tif", "read.npy", by_reads);
        filter_file(pipeline, "a.tif", "viewed.npy", by_views);
        assert_same_file("read.npy", "viewed.npy", pipeline);
    }
}

static void samples_that_need_changing_are_read(void **state) {
    (void)state;
    const TiffRecipe recipes[] = {
        {.white_at_0 = true},
        {.reversed_bits = true},
        {.bits = 4},
        {.bits = 16, .mode = "wb"},
        {.samples = 2, .alpha = EXTRA_PREMULTIPLIED_ALPHA},
        {.samples = 3, .photometric = PHOTO_RGB, .planar = true},
        {.tile = 16},
    };
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        tiffs_make("a.tif", recipes[i]);
        assert_false(gives_views("a.tif"));
    }
}

/* The first two strips change places in the table of offsets, so a band of both cannot be one view. */
static void strips_out_of_order_are_read_after_all(void **state) {
    (void)state;
    enum { WIDTH = 40, STRIP_ROWS = 4, FIRST_STRIP = 8, SECOND_STRIP = FIRST_STRIP + WIDTH * STRIP_ROWS };
    tiffs_make("a.tif", (TiffRecipe){WIDTH, 5 * STRIP_ROWS, .strip_rows = STRIP_ROWS});
    char content[4096];
    FILE *file = fopen("a.tif", "r+b");
    assert_non_null(file);
    size_t size = fread(content, 1, sizeof content, file);
    uint32_t offsets[] = {FIRST_STRIP, SECOND_STRIP}, exchanged[] = {SECOND_STRIP, FIRST_STRIP};
    const char *table = memmem(content, size, offsets, sizeof offsets);
    assert_non_null(table);
    assert_int_equal(pwrite(fileno(file), exchanged, sizeof exchanged, table - content), sizeof exchanged);
    fclose(file);
    assert_true(gives_views("a.tif"));
    assert_views_change_nothing("a.tif");
}

static void shorten_input(const Build *build, void *size) {
    (void)build;
    assert_int_equal(truncate("a.npy", *(const off_t *)size), 0);
}

/* A cut within the last page of memory causes no fault, and a deeper one does. */
static void a_file_that_shrinks_is_an_error(void **state) {
    (void)state;
    picture_save("a.tif", picture_noise(picture_shape(301, 200, 1, 1, SAMPLE_U8)));
    for (int i = 0; i < 4; i++) {
        filter_file("copy", "a.tif", "a.npy", by_reads);
        struct stat status;
        assert_int_equal(stat("a.npy", &status), 0);
        off_t size = i % 2 ? status.st_size - 1 : 5000;
        Evaluation how = {.prefers_views = true, .inspect = shorten_input, .context = &size};
        const char *message = filter_file_failure(i < 2 ? "invert" : "median 3", "a.npy", "cut.npy", how);
        assert_non_null(strstr(message, "a.npy: the file was cut short while it was being read"));
        assert_int_not_equal(access("cut.npy", F_OK), 0);
    }
}

/* libtiff gets a mapping for a strip that is too large to hold. */
static void a_file_that_shrinks_under_libtiff_is_an_error(void **state) {
    (void)state;
    enum { WIDTH = 3000, HEIGHT = 3000 };
    tiffs_make("a.tif", (TiffRecipe){WIDTH, HEIGHT, .scheme = SCHEME_PACKBITS, .strip_rows = HEIGHT});
    Error error = {0};
    ReadOptions options = raster_read_options();
    Reader *reader = reader_open("a.tif", &options, &error);
    assert_non_null(reader);
    void *pixels = picture_memory((size_t)WIDTH * HEIGHT, 1);
    assert_true(reader_read(reader, 0, 0, 0, 10, pixels, &error));
    assert_int_equal(truncate("a.tif", 100000), 0);
    assert_false(reader_read(reader, 0, 0, 10, HEIGHT - 10, pixels, &error));
    assert_non_null(strstr(error.message, "a.tif: the file was cut short while it was being read"));
    reader_close(reader);
}

/* Of mapped files, which is the third number. A sanitizer's own memory is not among it. */
static size_t resident_bytes(void) {
    char text[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    assert_non_null(file);
    assert_non_null(fgets(text, sizeof text, file));
    fclose(file);
    char *next = text;
    size_t pages = 0;
    for (int i = 0; i < 3; i++)
        pages = strtoul(next, &next, 10);
    return pages * (size_t)sysconf(_SC_PAGESIZE);
}

static void viewed_rows_are_given_back(void **state) {
    (void)state;
    enum { WIDTH = 4000, HEIGHT = 12000, BAND_ROWS = 100 };
    if (access("/proc/self/statm", R_OK) != 0)
        skip();
    FILE *file = fopen("a.pgm", "w");
    assert_non_null(file);
    int header = fprintf(file, "P5\n%d %d\n255\n", WIDTH, HEIGHT);
    fclose(file);
    assert_int_equal(truncate("a.pgm", header + (off_t)WIDTH * HEIGHT), 0);
    ReadOptions options = raster_read_options();
    options.prefers_views = true;
    Reader *reader = reader_open("a.pgm", &options, &(Error){0});
    assert_non_null(reader);
    size_t before = resident_bytes();
    for (int i = 0; i < 2 * HEIGHT / BAND_ROWS; i++) {
        /* Downwards, and then in jumps. */
        int band = i < HEIGHT / BAND_ROWS ? i : random_int(0, HEIGHT / BAND_ROWS - 1);
        Blob view = reader_view(reader, 0, 0, band * BAND_ROWS, BAND_ROWS);
        assert_int_equal(view.size, WIDTH * BAND_ROWS);
        for (size_t at = 0; at < view.size; at += WIDTH)
            assert_int_equal(view.data[at], 0);
        reader_end_view(reader, view);
        assert_true(resident_bytes() < before + 2 * reader_view_memory(1));
    }
    reader_close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(plain_files_are_viewed),
        PICTURE_TEST(windows_on_wide_files_agree),
        PICTURE_TEST(samples_that_need_changing_are_read),
        PICTURE_TEST(strips_out_of_order_are_read_after_all),
        PICTURE_TEST(a_file_that_shrinks_is_an_error),
        PICTURE_TEST(a_file_that_shrinks_under_libtiff_is_an_error),
        PICTURE_TEST(viewed_rows_are_given_back),
    };
    return RUN_PICTURE_TESTS(tests);
}
