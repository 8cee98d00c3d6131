#include "simd/extremes.h"

#include <math.h>

#include "base/sizes.h"
#include "simd/loops/vector.h"

INLINE Bytes extreme(Bytes value, Bytes kept, bool least, SampleType type) {
    if (type == SAMPLE_F32)
        return (Bytes)(least ? smaller((Floats)value, (Floats)kept) : larger((Floats)value, (Floats)kept));
#ifdef X86
    X86Integers a = (X86Integers)value, b = (X86Integers)kept;
    if (type == SAMPLE_U8)
        return (Bytes)(least ? X86(min_epu8)(a, b) : X86(max_epu8)(a, b));
#if VECTOR_BYTES >= 32
    return (Bytes)(least ? X86(min_epu16)(a, b) : X86(max_epu16)(a, b));
#endif
#endif
    Bytes below = type == SAMPLE_U8 ? (Bytes)(value < kept) : (Bytes)((Words)value < (Words)kept);
    return least ? (below & value) | (~below & kept) : (below & kept) | (~below & value);
}

/* With NaN as the infinity that never wins, so that it may be the `kept` of extreme(). */
INLINE Bytes first_of(const void *row, ptrdiff_t at, bool least, SampleType type) {
    Bytes values = load_bytes((const char *)row + at);
    return type == SAMPLE_F32 ? extreme(values, (Bytes)splat(least ? INFINITY : -INFINITY), least, type)
                              : values;
}

INLINE void reduce_vectors(char *out, const void *const *in, int count, ptrdiff_t at, int vectors, bool least,
                           SampleType type) {
    Bytes kept[4];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        kept[v] = first_of(in[0], at + v * VECTOR_BYTES, least, type);
    for (int i = 1; i < count; i++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            kept[v] = extreme(load_bytes((const char *)in[i] + at + v * VECTOR_BYTES), kept[v], least, type);
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        store_bytes(out + at + v * VECTOR_BYTES, kept[v]);
}

INLINE void reduce(void *out, const void *const *in, int count, int width, bool least, SampleType type) {
    ptrdiff_t bytes = (ptrdiff_t)width * bytes_of(type), at = 0;
    for (; at + 3 * VECTOR_BYTES < bytes; at += 4 * VECTOR_BYTES)
        reduce_vectors(out, in, count, at, 4, least, type);
    for (; at < bytes; at += VECTOR_BYTES)
        reduce_vectors(out, in, count, at, 1, least, type);
}

/* Makes each row's streak one longer at both ends. Its neighbours' streaks hold those samples already, so
 * only the first and the last row need a load. */
INLINE void lengthen(Bytes streaks[NESTED_ROWS], Bytes above, Bytes below, bool least, SampleType type) {
    UNROLLED
    for (int i = 0; i < NESTED_ROWS - 1; i++) {
        Bytes with_next = extreme(streaks[i], streaks[i + 1], least, type);
        streaks[i] = extreme(above, with_next, least, type);
        above = with_next;
    }
    streaks[NESTED_ROWS - 1] = extreme(below, above, least, type);
}

INLINE void nest(char *out, size_t stride, void *const *centres, const int *radii, int count, int width,
                 bool least, SampleType type) {
    enum { VECTORS = VECTOR_BYTES < ROW_BLOCK ? 2 : 1 }; /* side by side, within a block of bytes */
    const int farthest = radii[count - 1];
    for (ptrdiff_t at = 0; at < width * bytes_of(type); at += VECTORS * VECTOR_BYTES) {
        Bytes streaks[VECTORS][NESTED_ROWS];
        UNROLLED
        for (int i = 0; i < NESTED_ROWS; i++) {
            __builtin_prefetch((const char *)centres[farthest + i] + at + 8 * CACHE_LINE);
            UNROLLED
            for (int v = 0; v < VECTORS; v++)
                streaks[v][i] = first_of(centres[i], at + v * VECTOR_BYTES, least, type);
        }
        char *line = out + at;
        for (ptrdiff_t k = 0, radius = 0; k < count; k++) {
            for (; radius < radii[k]; radius++) {
                const char *above = centres[-1 - radius], *below = centres[NESTED_ROWS + radius];
                __builtin_prefetch(above + at + 2 * CACHE_LINE);
                __builtin_prefetch(below + at + 2 * CACHE_LINE);
                UNROLLED
                for (int v = 0; v < VECTORS; v++)
                    lengthen(streaks[v], load_bytes(above + at + v * VECTOR_BYTES),
                             load_bytes(below + at + v * VECTOR_BYTES), least, type);
            }
            UNROLLED
            for (int i = 0; i < NESTED_ROWS; i++, line += stride) {
                UNROLLED
                for (int v = 0; v < VECTORS; v++)
                    store_bytes(line + v * VECTOR_BYTES, streaks[v][i]);
            }
        }
    }
}

#define EXTREME_LOOP(name, least, type)                                                                      \
    static void name(void *out, const void *const *in, int count, int width) {                               \
        reduce(out, in, count, width, least, type);                                                          \
    }                                                                                                        \
    static void nest_##name(char *out, size_t stride, void *const *centres, const int *radii, int count,     \
                            int width) {                                                                     \
        nest(out, stride, centres, radii, count, width, least, type);                                        \
    }

EXTREME_LOOP(least_u8, true, SAMPLE_U8)
EXTREME_LOOP(least_u16, true, SAMPLE_U16)
EXTREME_LOOP(least_f32, true, SAMPLE_F32)
EXTREME_LOOP(greatest_u8, false, SAMPLE_U8)
EXTREME_LOOP(greatest_u16, false, SAMPLE_U16)
EXTREME_LOOP(greatest_f32, false, SAMPLE_F32)

const ExtremeLoops SIMD_TABLE(extreme_loops) = {{least_u8, least_u16, least_f32},
                                                {greatest_u8, greatest_u16, greatest_f32},
                                                {nest_least_u8, nest_least_u16, nest_least_f32},
                                                {nest_greatest_u8, nest_greatest_u16, nest_greatest_f32}};
