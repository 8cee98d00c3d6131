/* Pages, and the axes that ImageJ and OME give them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "base/sizes.h"
#include "support/folder.h"
#include "support/tiffs.h"

#define HYPERSTACK                                                                                           \
    "ImageJ=1.54f\nimages=24\nchannels=2\nslices=3\nframes=4\nunit=micron\nspacing=0.5\nmax=9\n"
#define OME(pixels) "<?xml version=\"1.0\"?><OME xmlns=\"x\"><Image Name=\"a > b\">" pixels "</Image></OME>"
#define OME_SIZES "SizeX=\"37\" SizeY='35' SizeC=\"2\" SizeZ = \"3\" SizeT=\"4\""

static void assert_axes(const char *path, int channels, int slices, int frames, bool is_volume) {
    Reader *reader = tiffs_open(path, false);
    assert_non_null(reader);
    ImageInfo info = reader_section(reader, 0)->info;
    assert_int_equal(info.shape.stack_channels, channels);
    assert_int_equal(info.shape.slices, slices);
    assert_int_equal(info.shape.frames, frames);
    assert_int_equal(info.traits.geometry.cohesion != PAGES_LOOSE, is_volume);
    reader_close(reader);
}

static const char *description_of(const char *path) {
    static char copy[1024];
    const char *text = "";
    TIFF *tiff = TIFFOpen(path, "r");
    TIFFGetField(tiff, TAG_DESCRIPTION, &text);
    snprintf(copy, sizeof copy, "%s", text);
    TIFFClose(tiff);
    return copy;
}

static void mark_as_preview(TIFF *tiff, int page) {
    (void)page;
    TIFFSetField(tiff, TAG_SUBFILE_FLAGS, SUBFILE_REDUCED);
}

static void vary_resolution(TIFF *tiff, int page) {
    TIFFSetField(tiff, TAG_X_RESOLUTION, 100.0 + 100 * page);
    TIFFSetField(tiff, TAG_Y_RESOLUTION, 100.0);
}

static void pages_fall_into_sections(void **state) {
    (void)state;
    tiffs_make("in.tif", (TiffRecipe){8, 8, .add_fields = mark_as_preview});
    assert_axes("in.tif", 1, 1, 1, false);
    tiffs_make("in.tif", (TiffRecipe){.pages = 2, .mode = "a"});
    tiffs_make("in.tif", (TiffRecipe){8, 8, .add_fields = mark_as_preview, .mode = "a"});
    tiffs_make("in.tif", (TiffRecipe){.scheme = SCHEME_LZW, .tile = 16, .mode = "a"});
    tiffs_make("in.tif", (TiffRecipe){.bits = 16, .mode = "a"});
    tiffs_make("in.tif", (TiffRecipe){20, 10, .pages = 2, .add_fields = vary_resolution, .mode = "a"});
    Reader *reader = tiffs_open("in.tif", false);
    const int first_pages[] = {0, 3, 4, 5};
    assert_int_equal(reader_page_count(reader), 6);
    assert_int_equal(reader_section_count(reader), COUNT_OF(first_pages));
    for (int i = 0; i < reader_section_count(reader); i++)
        assert_int_equal(reader_section(reader, i)->first_page, first_pages[i]);
    reader_close(reader);
    assert_true(tiffs_copy("in.tif", "out.tif", (TiffCopy){0}));
    tiffs_assert_same("in.tif", "out.tif");
}

static void double_the_slices(ImageInfo *info) {
    placement_move(&info->traits.geometry.placement, AXIS_Z, 0, 0.5);
}

static void a_hyperstack_keeps_its_axes_and_spacing(void **state) {
    (void)state;
    tiffs_make("in.tif", (TiffRecipe){.pages = 24, .bits = 16, .mode = "wb", .description = HYPERSTACK});
    assert_axes("in.tif", 2, 3, 4, true);
    assert_true(tiffs_copy("in.tif", "out.tif", (TiffCopy){.strip = true, .alter = double_the_slices}));
    tiffs_assert_same("in.tif", "out.tif");
    assert_string_equal(description_of("out.tif"), "ImageJ=1.11a\nimages=24\nchannels=2\nslices=3\nframes=4\n"
                                                   "hyperstack=true\nunit=micron\nspacing=0.25\nmax=9\n");
}

static void compute(ImageInfo *info) {
    values_compute(&info->traits.values);
}

static void value_calibration_stays_while_it_is_true(void **state) {
    (void)state;
    const char *text = "ImageJ=1.11a\nimages=2\nslices=2\ncf=1\nc0=-3.0\nc1=1.0\nc2=0.5\nvunit=OD\n";
    tiffs_make("in.tif", (TiffRecipe){.pages = 2, .bits = 16, .description = text});
    assert_true(tiffs_copy("in.tif", "out.tif", (TiffCopy){0}));
    assert_string_equal(description_of("out.tif"), text);
    assert_true(tiffs_copy("in.tif", "out.tif", (TiffCopy){.alter = compute}));
    assert_string_equal(description_of("out.tif"), "ImageJ=1.11a\nimages=2\nslices=2\n");
}

/* A header, one directory, the description, and then `pages` pages of four bytes that count up. */
static void make_one_directory_stack(int pages) {
    const char text[] = "ImageJ=1.54f\nimages=5\nframes=5\n";
    const uint32_t fields[][4] = {{TAG_WIDTH, EXIF_LONG, 1, 2},
                                  {TAG_HEIGHT, EXIF_LONG, 1, 2},
                                  {TAG_BITS, EXIF_LONG, 1, 8},
                                  {TAG_DESCRIPTION, EXIF_ASCII, sizeof text, 74},
                                  {TAG_STRIP_OFFSETS, EXIF_LONG, 1, 74 + sizeof text}};
    FILE *file = fopen("in.tif", "wb");
    fwrite(HOST_IS_BIG_ENDIAN ? "MM\0*\0\0\0\10\0\5" : "II*\0\10\0\0\0\5\0", 10, 1, file);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        fwrite((uint16_t[]){fields[i][0], fields[i][1]}, 2, 2, file);
        fwrite(&fields[i][2], 4, 2, file);
    }
    fwrite("\0\0\0", 4, 1, file);
    fwrite(text, sizeof text, 1, file);
    for (int i = 0; i < 4 * pages; i++)
        fputc(i, file);
    fclose(file);
}

static void one_directory_may_hold_a_stack(void **state) {
    (void)state;
    make_one_directory_stack(5);
    assert_axes("in.tif", 1, 1, 5, true);
    Reader *reader = tiffs_open("in.tif", false);
    unsigned char *pixels = tiffs_pixels(reader, 3, 1);
    assert_memory_equal(pixels, "\14\15\16\17", 4);
    free(pixels);
    reader_close(reader);

    make_one_directory_stack(4);
    assert_false(tiffs_readable("in.tif", false));
    assert_said("truncated");
    assert_true(tiffs_readable("in.tif", true));
    make_one_directory_stack(1);
    assert_axes("in.tif", 1, 1, 1, false);
}

static void a_stale_description_is_not_believed_or_copied(void **state) {
    (void)state;
    for (int pages = 1; pages <= 2; pages++) {
        tiffs_make("in.tif", (TiffRecipe){.pages = pages, .description = HYPERSTACK});
        assert_axes("in.tif", 1, pages, 1, false);
        assert_said("does not fit");
    }
    const char *texts[] = {HYPERSTACK, "{\"shape\": [35, 37]}", OME("<Pixels SizeX=\"9\"/>"), "A cat"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        tiffs_make("in.tif", (TiffRecipe){.description = texts[i]});
        assert_true(tiffs_copy("in.tif", "out.tif", (TiffCopy){0}));
        assert_string_equal(description_of("out.tif"), i == 3 ? texts[i] : "");
    }
}

static uint64_t noise_in_zct_order(const TiffRecipe *recipe, int page, int y, int x, int sample) {
    return tiffs_noise(recipe, page / 6 * 6 + page % 3 * 2 + page / 3 % 2, y, x, sample);
}

static void ome_planes_are_put_in_order(void **state) {
    (void)state;
    const char *text = OME("<Pixels DimensionOrder=\"XYZCT\" " OME_SIZES " PhysicalSizeXUnit=\"&#181;m\" "
                           "PhysicalSizeX=\"0.25\" PhysicalSizeY=\"0.5\" PhysicalSizeZ=\"2\">"
                           "<TiffData IFD=\"0\"/><TiffData FirstC=\"1\" FirstT=\"1\" IFD=\"9\"/></Pixels>");
    tiffs_make("in.tif", (TiffRecipe){.pages = 24, .description = text, .stored = noise_in_zct_order});
    tiffs_make("imagej.tif", (TiffRecipe){.pages = 24, .description = HYPERSTACK});
    assert_true(tiffs_copy("in.tif", "out.tif", (TiffCopy){0}));
    tiffs_assert_same("out.tif", "imagej.tif");
    assert_non_null(strstr(description_of("out.tif"), "\nunit=um\nspacing=2\n"));
    Reader *reader = tiffs_open("out.tif", false);
    Resolution resolution = reader_section(reader, 0)->metadata->resolution;
    assert_true(resolution.x == 4 && resolution.y == 2 && resolution.unit == UNIT_NONE);
    reader_close(reader);
}

static void ome_that_would_be_misread_is_refused(void **state) {
    (void)state;
    const char *texts[] = {
        OME("<Pixels DimensionOrder=\"XYZCT\" " OME_SIZES "><Channel Name=\"R & G\"/></Pixels>"),
        OME("<!-- <Pixels DimensionOrder=\"XYZCT\" " OME_SIZES "/> -->"),
        OME("<BinaryOnly MetadataFile=\"other.ome\"/>"),
        OME("<Pixels DimensionOrder=\"XYZCT\" SizeX=\"37\" SizeY=\"35\" SizeC=\"2\" SizeZ=\"24\"/>"),
        OME("<Pixels DimensionOrder=\"XYZZT\" " OME_SIZES "/>"),
        OME("<Pixels DimensionOrder=\"XYZCT\" " OME_SIZES "><TiffData FirstC=\"1\" IFD=\"1\"/></Pixels>"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        tiffs_make("in.tif", (TiffRecipe){.pages = 24, .description = texts[i]});
        assert_false(tiffs_readable("in.tif", false));
        assert_said("axes would be misread");
    }
}

static void an_ome_file_of_several_images_needs_a_choice(void **state) {
    (void)state;
#define PLANES(count, first)                                                                                 \
    "<Pixels DimensionOrder='XYZCT' SizeX='37' SizeY='35' SizeC='1' SizeT='1' SizeZ='" count                 \
    "'><TiffData IFD='" first "' PlaneCount='" count "'/></Pixels>"
    const char *text = OME(PLANES("2", "0") "</Image><Image Name='second'>" PLANES("3", "2"));
    tiffs_make("in.tif", (TiffRecipe){.pages = 5, .description = text});
    assert_false(tiffs_readable("in.tif", false));
    assert_said("--series");
    assert_said("second");
    ReadOptions options = {.limits = {1 << 20, 1 << 30}, .workers = 1, .picks_series = true, .series = 1};
    Error error = {0};
    Reader *reader = reader_open("in.tif", &options, &error);
    assert_non_null(reader);
    assert_int_equal(reader_page_count(reader), 3);
    reader_close(reader);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pages_fall_into_sections),
        cmocka_unit_test(a_hyperstack_keeps_its_axes_and_spacing),
        cmocka_unit_test(value_calibration_stays_while_it_is_true),
        cmocka_unit_test(one_directory_may_hold_a_stack),
        cmocka_unit_test(a_stale_description_is_not_believed_or_copied),
        cmocka_unit_test(ome_planes_are_put_in_order),
        cmocka_unit_test(ome_that_would_be_misread_is_refused),
        cmocka_unit_test(an_ome_file_of_several_images_needs_a_choice),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
