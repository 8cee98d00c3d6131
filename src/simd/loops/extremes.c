#include "simd/extremes.h"

#include <math.h>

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

INLINE void reduce_vectors(char *out, const void *const *in, int count, ptrdiff_t at, int vectors, bool least,
                           SampleType type) {
    Bytes kept[4];
    UNROLLED
    for (int v = 0; v < vectors; v++) {
        kept[v] = load_bytes((const char *)in[0] + at + v * VECTOR_BYTES);
        if (type == SAMPLE_F32)
            kept[v] = extreme(kept[v], (Bytes)splat(least ? INFINITY : -INFINITY), least, type);
    }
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

#define EXTREME_LOOP(name, least, type)                                                                      \
    static void name(void *out, const void *const *in, int count, int width) {                               \
        reduce(out, in, count, width, least, type);                                                          \
    }

EXTREME_LOOP(least_u8, true, SAMPLE_U8)
EXTREME_LOOP(least_u16, true, SAMPLE_U16)
EXTREME_LOOP(least_f32, true, SAMPLE_F32)
EXTREME_LOOP(greatest_u8, false, SAMPLE_U8)
EXTREME_LOOP(greatest_u16, false, SAMPLE_U16)
EXTREME_LOOP(greatest_f32, false, SAMPLE_F32)

const ExtremeLoops SIMD_TABLE(extreme_loops) = {{least_u8, least_u16, least_f32},
                                                {greatest_u8, greatest_u16, greatest_f32}};
