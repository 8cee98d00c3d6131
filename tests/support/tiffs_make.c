#include "support/tiffs.h"

#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "base/sizes.h"

uint64_t tiffs_noise(const TiffRecipe *recipe, int page, int y, int x, int sample) {
    uint64_t state =
        (((page * UINT64_C(1000003) + y) * 1000003 + x) * 1000003 + sample + 1) * 0x9e3779b97f4a7c15;
    state = (state ^ state >> 29) * 0xbf58476d1ce4e5b9;
    if (recipe->number == NUMBER_FLOAT) /* the exponent's top bits keep it finite and near 1 */
        state = (state & ~(UINT64_C(0x7f) << 56)) | UINT64_C(0x3f) << 56;
    return state >> (64 - recipe->bits);
}

static TiffRecipe with_defaults(TiffRecipe recipe) {
    int *ones[] = {&recipe.pages, &recipe.samples, &recipe.number, &recipe.scheme};
    for (size_t i = 0; i < COUNT_OF(ones); i++)
        *ones[i] = int_max(*ones[i], 1);
    recipe.width = recipe.width ? recipe.width : 37;
    recipe.height = recipe.height ? recipe.height : 35;
    recipe.bits = recipe.bits ? recipe.bits : 8;
    recipe.strip_rows = recipe.strip_rows ? recipe.strip_rows : recipe.height;
    recipe.photometric = recipe.photometric ? recipe.photometric : !recipe.white_at_0;
    recipe.stored = recipe.stored ? recipe.stored : tiffs_noise;
    return recipe;
}

static void set_fields(TIFF *tiff, const TiffRecipe *recipe, int page) {
    const int fields[][2] = {
        {TAG_WIDTH, recipe->width},
        {TAG_HEIGHT, recipe->height},
        {TAG_SAMPLES, recipe->samples},
        {TAG_BITS, recipe->bits},
        {TAG_SAMPLE_FORMAT, recipe->number},
        {TAG_PLANAR, 1 + recipe->planar},
        {TAG_FILL_ORDER, 1 + recipe->reversed_bits},
        {TAG_COMPRESSION, recipe->scheme},
        {TAG_PREDICTOR, recipe->predictor},
        {TAG_TILE_WIDTH, recipe->tile},
        {TAG_TILE_ROWS, recipe->tile},
        {TAG_STRIP_ROWS, recipe->tile ? 0 : recipe->strip_rows},
    };
    TIFFSetField(tiff, TAG_PHOTOMETRIC, recipe->photometric);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        assert_true(!fields[i][1] || TIFFSetField(tiff, fields[i][0], fields[i][1]));
    if (recipe->alpha)
        TIFFSetField(tiff, TAG_EXTRA_SAMPLES, 1, &(uint16_t){recipe->alpha});
    if (recipe->description && page == 0)
        TIFFSetField(tiff, TAG_DESCRIPTION, recipe->description);
    if (recipe->add_fields)
        recipe->add_fields(tiff, page);
}

/* libtiff takes whole-byte sizes in this machine's order, and others from the highest bit down. */
static void put_bits(unsigned char *row, size_t index, int bits, uint64_t value) {
    if (!HOST_IS_BIG_ENDIAN && bits % 8 == 0 && (bits <= 32 || bits == 64)) {
        memcpy(row + index * bits / 8, &value, bits / 8);
        return;
    }
    for (size_t at = index * bits; bits-- > 0; at++)
        row[at / 8] |= (value >> bits & 1) << (7 - at % 8);
}

static void write_block(TIFF *tiff, const TiffRecipe *recipe, int page, int plane, int left, int top) {
    int width = recipe->tile ? recipe->tile : recipe->width, samples = recipe->planar ? 1 : recipe->samples;
    int rows = recipe->tile ? recipe->tile : int_min(recipe->strip_rows, recipe->height - top);
    tmsize_t row_bytes = (width * samples * recipe->bits + 7) / 8, size = row_bytes * rows;
    unsigned char *block = calloc(size, 1);
    assert_non_null(block);
    for (int y = 0; y < rows; y++)
        for (int i = 0; i < width * samples; i++)
            put_bits(block + y * row_bytes, i, recipe->bits,
                     recipe->stored(recipe, page, top + y, left + i / samples, plane + i % samples));
    if (recipe->tile)
        assert_true(TIFFWriteEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block, size) > 0);
    else
        assert_true(TIFFWriteEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block, size) > 0);
    free(block);
}

TiffRecipe tiffs_make(const char *path, TiffRecipe recipe) {
    recipe = with_defaults(recipe);
    TIFFSetWarningHandler(NULL);
    TIFF *tiff = TIFFOpen(path, recipe.mode ? recipe.mode : "w");
    assert_non_null(tiff);
    for (int page = 0; page < recipe.pages; page++) {
        set_fields(tiff, &recipe, page);
        for (int plane = 0; plane < (recipe.planar ? recipe.samples : 1); plane++)
            for (int top = 0; top < recipe.height; top += recipe.tile ? recipe.tile : recipe.strip_rows)
                for (int left = 0; left < recipe.width; left += recipe.tile ? recipe.tile : recipe.width)
                    write_block(tiff, &recipe, page, plane, left, top);
        assert_true(TIFFWriteDirectory(tiff));
    }
    TIFFClose(tiff);
    return recipe;
}
