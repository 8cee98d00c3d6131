/* What a file says beside its pixels is kept, or named in a warning. */
#include "support/notes.h"

#include <lcms2.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#include "support/evaluate.h"
#include "support/png_files.h"

static const Evaluation plain, stripped = {.strip = true};

/* What the file's profile makes of one colour in sRGB. */
static void assert_shown_as(const char *path, const unsigned char wanted[3]) {
    Reader *reader = assert_opens(path);
    Blob icc = reader_section(reader, 0)->metadata->icc;
    assert_true(icc.size > 0);
    cmsHPROFILE own = cmsOpenProfileFromMem(icc.data, (cmsUInt32Number)icc.size),
                srgb = cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform =
        cmsCreateTransform(own, TYPE_RGB_8, srgb, TYPE_RGB_8, INTENT_RELATIVE_COLORIMETRIC, 0);
    unsigned char got[3];
    cmsDoTransform(transform, (unsigned char[]){100, 140, 200}, got, 1);
    for (int i = 0; i < 3; i++)
        assert_in_range(got[i], wanted[i] - 2, wanted[i] + 2);
    cmsDeleteTransform(transform);
    cmsCloseProfile(own);
    cmsCloseProfile(srgb);
    reader_close(reader);
}

static void colour_labels_become_profiles(void **state) {
    (void)state;
    put_png("cICP", BLOB_OF("\x0c\x0d\0\1"));
    assert_string_equal(filter_file("copy", "in.png", "o.jpg", stripped), "");
    assert_shown_as("o.jpg", (unsigned char[]){88, 141, 205});
    assert_true(HOLDS("o.jpg", "\x07\xd0\0\1\0\1\0\0\0\0\0\0acsp"));
    put_png("gAMA", BLOB_OF("\0\1\x86\xa0"));
    filter_file("copy", "in.png", "o.tif", plain);
    assert_shown_as("o.tif", (unsigned char[]){168, 196, 229});
    filter_file("resize 1x1 | gray | subtract 0.25", "in.png", "o.png", (Evaluation){.linear = true});
    ReadOptions options = raster_read_options();
    Raster gray = raster_load("o.png", &options, &(Error){0});
    assert_int_equal(*gray.pixels, 0x7f);
    raster_free(&gray);
    put_png("gAMA", BLOB_OF("\0\0\xb1\x8f"));
    filter_file("copy", "in.png", "o.jpg", plain);
    assert_false(HOLDS("o.jpg", "ICC_PROFILE"));
    put_png("cICP", BLOB_OF("\x09\x10\0\1"));
    assert_string_equal(filter_file("copy", "in.png", "o.png", stripped), "");

    put_jpeg(1, exif_of((ExifEntry[]){{EXIF_INTEROP, 1, EXIF_ASCII, 4, "R03"},
                                      {EXIF_MAIN, 315, EXIF_UTF8, 5, "Zo\xc3\xab"}},
                        2));
    filter_file("copy", "in.jpg", "o.jpg", plain);
    assert_true(HOLDS("o.jpg", "R03") && HOLDS("o.jpg", "Zo\xc3\xab"));
    filter_file("copy", "in.jpg", "o.jpg", stripped);
    assert_shown_as("o.jpg", (unsigned char[]){77, 141, 203});
    filter_file("copy", "in.jpg", "o.tif", plain);
    assert_true(HOLDS("o.tif", "acsp") && HOLDS("o.tif", "Zo\xc3\xab"));
}

static double decibels_between(const char *one, const char *other, size_t samples) {
    ReadOptions options = raster_read_options();
    Raster a = raster_load(one, &options, &(Error){0}), b = raster_load(other, &options, &(Error){0});
    double squares = 0;
    for (size_t i = 0; i < samples; i++)
        squares += pow(a.pixels[i] - b.pixels[i], 2);
    raster_free(&a);
    raster_free(&b);
    return 10 * log10(255.0 * 255 * (double)samples / squares);
}

/* After `copy`, the stages are taken exactly as they are written. */
static void a_jpeg_is_shrunk_before_its_colours_are_converted(void **state) {
    (void)state;
    const size_t samples = (size_t)100 * 80 * 3;
    put_png("cICP", BLOB_OF("\x0c\x0d\0\1"));
    filter_file("resize 250x200 | expr '128 + 90 * sin(x / 9 + 2 * ch) * cos(y / (5 + ch))'", "in.png",
                "p3.jpg", plain);
    filter_file("copy | srgb | thumbnail 100x", "p3.jpg", "exact.png", plain);
    filter_file("srgb | thumbnail 100x", "p3.jpg", "quick.png", plain);
    filter_file("thumbnail 100x", "p3.jpg", "unconverted.png", plain);
    assert_true(decibels_between("exact.png", "quick.png", samples) > 45);
    assert_true(decibels_between("exact.png", "unconverted.png", samples) < 35);
    assert_false(HOLDS("quick.png", "iCCP"));

    filter_file("srgb", "p3.jpg", "srgb.jpg", plain);
    filter_file("srgb | thumbnail 100x | multiply 0.5", "srgb.jpg", "with.png", plain);
    filter_file("thumbnail 100x | multiply 0.5", "srgb.jpg", "without.png", plain);
    assert_true(isinf(decibels_between("with.png", "without.png", samples)));
}

static double srgb_of_pq(double signal) {
    double power = pow(signal, 1 / 78.84375);
    double luminance =
        10000 * pow(fmax(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power), 1 / 0.1593017578125);
    double light = luminance / 203;
    return 255 * (light <= 0.0031308 ? 12.92 * light : 1.055 * pow(light, 1 / 2.4) - 0.055);
}

static void high_range_is_mapped_where_it_cannot_be_labelled(void **state) {
    (void)state;
    ReadOptions options = raster_read_options();
    put_png("cICP", BLOB_OF("\x09\x10\0\1"));
    int before = -1;
    for (int level = 15; level <= 255; level += 30) {
        filter_file(text_of("expr %d", level), "in.png", "o.ppm", plain);
        Raster shown = raster_load("o.ppm", &options, &(Error){0});
        int got = shown.pixels[1];
        /* 100 cd/m2, where highlights begin to roll off, is level 129. */
        if (level < 129)
            assert_float_equal(got, srgb_of_pq(level / 255.0), 0.6);
        assert_true(got > before || got >= 254);
        before = got;
        raster_free(&shown);
    }
}

static void credits_pass_through_every_format(void **state) {
    (void)state;
    put_jpeg(13, BLOB_OF("Photoshop 3.0\0"
                         "8BIM\4\4\0\0\0\0\0\x15\x1c\2\x74\0\5Owner\x1c\2\xca\0\6hidden\0"
                         "8BIM\4\x0c\0\0\0\0\0\6hidden"));
    const char *const chain[] = {"in.jpg", "a.tif", "b.png", "c.jpg"};
    for (int i = 1; i < 4; i++)
        assert_string_equal(filter_file("resize 90%", chain[i - 1], chain[i], plain), "");
    assert_true(HOLDS("c.jpg", "\x1c\2\x74\0\5Owner") && !HOLDS("a.tif", "hidden"));
    filter_file("copy", "in.jpg", "o.jpg", stripped);
    assert_false(HOLDS("o.jpg", "Owner"));
    put_png("tEXt", BLOB_OF("Author\0Zo\xeb"));
    filter_file("copy", "in.png", "o.jpg", plain);
    assert_true(HOLDS("o.jpg", "Zo\xc3\xab"));

    char rating[4];
    if (setxattr("in.jpg", "user.rating", "5", 1, 0) != 0)
        skip();
    filter_file("invert", "in.jpg", "in.jpg", plain);
    assert_int_equal(getxattr("in.jpg", "user.rating", rating, sizeof rating), 1);
}

#define XMP(properties) BLOB_OF("http://ns.adobe.com/xap/1.0/\0<x " properties "</x>")

static void a_panorama_keeps_its_place_on_the_sphere(void **state) {
    (void)state;
    put_jpeg(1, XMP("GPano:FullPanoWidthPixels='80' GPano:FullPanoHeightPixels=\"40\" "
                    "GPano:CroppedAreaLeftPixels='10' "
                    "GPano:CroppedAreaImageWidthPixels='40' GPano:CroppedAreaImageHeightPixels='20'>"
                    "<GPano:CroppedAreaTopPixels>8</GPano:CroppedAreaTopPixels>"));
    assert_string_equal(filter_file("crop 20x10+4+2 | resize 50%", "in.jpg", "o.jpg", plain), "");
    assert_true(HOLDS("o.jpg",
                      "WidthPixels='40' GPano:FullPanoHeightPixels=\"20\" GPano:CroppedAreaLeftPixels='7' "
                      "GPano:CroppedAreaImageWidthPixels='10' GPano:CroppedAreaImageHeightPixels='5'>"
                      "<GPano:CroppedAreaTopPixels>5<"));
    assert_holds(filter_file("rotate 90", "in.jpg", "o.jpg", plain), "panorama");
    assert_false(HOLDS("o.jpg", "GPano"));
}

#define PICTURE_INDEX(class)                                                                                 \
    BLOB_OF("MPF\0MM\0*\0\0\0\x08\0\1\xb0\2\0\7\0\0\0\x20\0\0\0\x1a\0\0\0\0"                                 \
            "\0\3\0\0............\0" class "\0\1............")

static void lost_pictures_are_named_and_previews_are_not(void **state) {
    (void)state;
    put_jpeg(2, PICTURE_INDEX("\0"));
    assert_holds(filter_file("copy", "in.jpg", "o.jpg", stripped), "further picture");
    put_jpeg(2, PICTURE_INDEX("\1"));
    assert_string_equal(filter_file("copy", "in.jpg", "o.jpg", plain), "");
    put_jpeg(1, XMP("hdrgm:Version='1.0'>"));
    assert_holds(filter_file("copy", "in.jpg", "o.jpg", plain), "gain map");
    put_jpeg(1, XMP("GCamera:MotionPhoto='1'>"));
    assert_holds(filter_file_failure("copy", "in.jpg", "in.jpg", plain), "video");
    put_png("acTL", BLOB_OF("\0\0\0\3\0\0\0\0"));
    assert_holds(filter_file_failure("copy", "in.png", "o.png", plain), "page 0");
    assert_string_equal(filter_file("page 0", "in.png", "o.png", plain), "");
    assert_not_replaced("page 0", "in.png", "animated");
    put_png("acTL", BLOB_OF("\0\0\0\1\0\0\0\0"));
    assert_holds(filter_file("copy", "in.png", "o.png", plain), "further picture");
    put_png("sTER", BLOB_OF("\1"));
    assert_holds(filter_file("copy", "in.png", "o.png", plain), "sTER");
    assert_string_equal(filter_file("copy", "in.png", "o.png", stripped), "");
}

static void a_turn_that_comes_too_late_through_a_pipe_fails(void **state) {
    (void)state;
    for (uint16_t orientation = 1; orientation <= 6; orientation += 5) {
        PngFile file = png_file_start(2, 1, 8, 0, false);
        png_file_add_rows(&file, BLOB_OF("\0\1\2"), 100);
        png_file_add(&file, "eXIf",
                     exif_of(&(ExifEntry){EXIF_MAIN, EXIF_TAG_ORIENTATION, EXIF_SHORT, 1, &orientation}, 1));
        png_file_add(&file, "IEND", (Blob){0});
        const char *pipe = folder_pipe((Blob){file.data, file.size});
        free(file.data);
        if (orientation == 1)
            assert_holds(filter_file("copy", pipe, "o.png", plain), "EXIF that follows");
        else
            assert_holds(filter_file_failure("copy", pipe, "o.png", plain), "orientation");
    }
}

static void assert_read_despite(const char *flaw) {
    assert_holds(filter_file("copy", "in.jpg", "got.ppm", plain), flaw);
    filter_file("copy", "plain.jpg", "wanted.ppm", plain);
    assert_true(blob_equal(folder_get("got.ppm"), folder_get("wanted.ppm")));
}

static void sound_pixels_beside_a_flaw_are_read(void **state) {
    (void)state;
    put_jpeg(2, BLOB_OF("ICC_PROFILE\0\1\1"));
    assert_read_despite("profile");
    put_jpeg(2, BLOB_OF("ICC_PROFILE\0\1\2half"));
    assert_read_despite("profile");
    for (int progressive = 0; progressive < 2; progressive++) {
        Blob file = plain_jpeg(progressive);
        file.size -= 2;
        folder_put("in.jpg", file);
        assert_read_despite("end marker");
        folder_put("in.jpg", joined(file, BLOB_OF("\xff\x48 a trailer \xff\xc4")));
        assert_read_despite("end marker");
        file.size -= 100;
        folder_put("in.jpg", joined(file, (Blob){arena_alloc(folder_arena(), 5000, 1), 5000}));
        assert_unreadable("in.jpg", NULL, "truncated");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(colour_labels_become_profiles),
        FOLDER_TEST(a_jpeg_is_shrunk_before_its_colours_are_converted),
        FOLDER_TEST(high_range_is_mapped_where_it_cannot_be_labelled),
        FOLDER_TEST(credits_pass_through_every_format),
        FOLDER_TEST(a_panorama_keeps_its_place_on_the_sphere),
        FOLDER_TEST(lost_pictures_are_named_and_previews_are_not),
        FOLDER_TEST(a_turn_that_comes_too_late_through_a_pipe_fails),
        FOLDER_TEST(sound_pixels_beside_a_flaw_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
