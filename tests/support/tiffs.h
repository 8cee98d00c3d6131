/* TIFF files that libtiff makes from a recipe, and our reading and writing of whole files. */
#pragma once

#include <setjmp.h>

#include "base/samples.h"
#include "formats/reader.h"
#include "formats/tiff/tags.h"
#include "metadata/metadata.h"

/* Last, since it has a macro called fail. */
#include <cmocka.h>

typedef struct TiffRecipe TiffRecipe;
struct tiff;

/* A 0 stands for the plainest choice, except that `photometric` is 1 only if `white_at_0` is false too. */
struct TiffRecipe {
    int width, height, pages, samples, bits, number;
    int photometric;
    bool white_at_0;
    int alpha; /* EXTRA_..., for the last sample */
    int scheme, predictor;
    bool planar, reversed_bits;
    int tile, strip_rows;
    const char *mode; /* TIFFOpen()'s */
    const char *description;
    uint64_t (*stored)(const TiffRecipe *recipe, int page, int y, int x,
                       int sample); /* default: tiffs_noise */
    void (*add_fields)(struct tiff *tiff, int page);
};

uint64_t tiffs_noise(const TiffRecipe *recipe, int page, int y, int x, int sample);
/* Returns the recipe with its defaults filled in. */
TiffRecipe tiffs_make(const char *path, TiffRecipe recipe);

/* What the last tiffs_open(), tiffs_pixels() or tiffs_copy() failed with, or else warned of. */
extern char tiffs_message[MESSAGE_SIZE];
#define assert_said(text) assert_non_null(strstr(tiffs_message, text))

Reader *tiffs_open(const char *path, bool salvage);
/* A page to free(), read `rows` at a time, from the bottom up where that is allowed. NULL on failure. */
void *tiffs_pixels(Reader *reader, int page, int rows);
/* Whether every page can be read. */
bool tiffs_readable(const char *path, bool salvage);

typedef struct {
    const char *compression; /* as -z spells it, or NULL */
    bool strip;
    void (*alter)(ImageInfo *info); /* may change anything but the pixels' layout */
} TiffCopy;

bool tiffs_copy(const char *from, const char *to, TiffCopy how);
/* Fails the test unless the two files hold the same pages. */
void tiffs_assert_same(const char *one, const char *other);
