/* A patch of LANES rows is made at once. Its input is laid out so that the samples down a column are
 * consecutive vectors. For each wave, the two sums down the columns are stored transposed, so that the
 * samples along a row are too. The four sums along the rows join the result at once, and only the result is
 * transposed back. */
#include "simd/waves.h"

#include "simd/loops/columns.h"
#include "simd/loops/mirrored.h"

enum { COSINE, SINE };

typedef struct {
    int width;
    Floats *strips;                    /* for every LANES columns of the input, a vector a row */
    Floats *down[2], *levels, *result; /* a vector a column */
} Patch;

INLINE void sum_square_as(Floats square[LANES], const Floats *centre, const float *weights, int radius,
                          bool is_odd) {
    enum { AT_ONCE = (int)BLOCK < (int)LANES ? BLOCK : LANES };
    UNROLLED
    for (int i = 0; i < LANES; i += AT_ONCE) {
        Floats sums[AT_ONCE];
        sum_block(sums, AT_ONCE, (Line){.vectors = centre + i, .is_odd = is_odd}, weights, radius, false,
                  SAMPLE_F32);
        store_vectors((float *)(square + i), sums, AT_ONCE);
    }
}

INLINE void sum_square(Floats square[LANES], const Floats *centre, const float *const weights[2], int part,
                       int radius) {
    if (part == SINE)
        sum_square_as(square, centre, weights[SINE], radius, true);
    else
        sum_square_as(square, centre, weights[COSINE], radius, false);
}

/* With fewer than LANES rows to make, the last row is repeated. */
INLINE void fill_strips(Patch patch, void *const *in, ptrdiff_t left, int rows, int radius, SampleType type) {
    ptrdiff_t strip_height = LANES + 2 * radius;
    for (int y = 0; y < strip_height; y++) {
        const void *row = in[int_min(y, rows + 2 * radius - 1)];
        Floats *to = patch.strips + y;
        for (ptrdiff_t x = 0; x < patch.width + 2 * radius; x += LANES, to += strip_height)
            *to = load_samples(row, left + x, type);
    }
}

static void sum_down(Patch patch, const Wave *wave, int radius) {
    const Floats *strip = patch.strips;
    for (ptrdiff_t x = 0; x < patch.width + 2 * radius; x += LANES, strip += LANES + 2 * radius) {
        for (int part = COSINE; part <= SINE && wave->down[part]; part++) {
            Floats square[LANES];
            sum_square(square, strip + radius, wave->down, part, radius);
            transpose_square(square);
            store_vectors((float *)(patch.down[part] + x), square, LANES);
        }
    }
}

/* The largest is sought among the squares, so that only one root is taken. */
INLINE Floats joined(Floats result, Floats real, Floats imaginary, WaveBank bank) {
    real *= bank.scale;
    imaginary *= bank.scale;
    Floats square = in_register(real * real) + imaginary * imaginary;
    return bank.adds ? result + square_root(square) : larger(square, result);
}

static void sum_along_and_join(Patch patch, Wave wave, WaveBank bank) {
    Floats sums[2][2][LANES] = {0}; /* by the part down the columns, and then the part along the rows */
    for (ptrdiff_t x = 0; x < patch.width; x += LANES) {
        for (int down = COSINE; down <= SINE && wave.down[down]; down++)
            for (int along = COSINE; along <= SINE && wave.along[along]; along++)
                sum_square(sums[down][along], patch.down[down] + x + bank.radius, wave.along, along,
                           bank.radius);
        for (int i = 0; i < LANES; i++) {
            Floats cosines = sums[COSINE][COSINE][i], sines = sums[SINE][SINE][i];
            Floats down = sums[SINE][COSINE][i], along = sums[COSINE][SINE][i];
            if (patch.levels)
                cosines -= wave.share_of_level * patch.levels[x + i];
            Floats result = joined(patch.result[x + i], cosines - sines, down + along, bank);
            if (wave.has_mirror)
                result = joined(result, cosines + sines, down - along, bank);
            patch.result[x + i] = result;
        }
    }
}

static void store_patch(void *const *out, ptrdiff_t left, int rows, Patch patch, WaveBank bank) {
    for (ptrdiff_t x = 0; x < patch.width; x += LANES) {
        Floats square[LANES];
        UNROLLED
        for (int i = 0; i < LANES; i++) {
            Floats result = patch.result[x + i];
            square[i] = (bank.adds ? result : square_root(result)) * (1 / bank.scale);
        }
        store_columns(out, rows, left + x, square);
    }
}

static void magnitudes(void *const *out, int width, int height, void *const *in, SampleType type,
                       void *const *levels, const WaveBank *bank, void *scratch) {
    ptrdiff_t length = wave_patch_length(bank->radius);
    Floats *vectors = scratch;
    Patch patch = {.down = {vectors, vectors + length},
                   .result = vectors + 2 * length,
                   .levels = levels ? vectors + 3 * length : NULL,
                   .strips = vectors + 4 * length};
    for (int left = 0; left < width; left += WAVE_PATCH_WIDTH) {
        patch.width = round_up(int_min(WAVE_PATCH_WIDTH, width - left), LANES);
        for (int y = 0; y < height; y += LANES) {
            int rows = int_min(LANES, height - y);
            WITH_TYPE(type, fill_strips, patch, in + y, left, rows, bank->radius);
            if (levels) {
                void *from[LANES];
                for (int i = 0; i < rows; i++)
                    from[i] = (float *)levels[y + i] + left;
                columns_of(patch.levels, from, rows, patch.width, SAMPLE_F32);
            }
            memset(patch.result, 0, patch.width * sizeof(Floats));
            for (int i = 0; i < bank->count; i++) {
                sum_down(patch, &bank->waves[i], bank->radius);
                sum_along_and_join(patch, bank->waves[i], *bank);
            }
            store_patch(out + y, left, rows, patch, *bank);
        }
    }
}

const WaveLoops SIMD_TABLE(wave_loops) = {magnitudes};
