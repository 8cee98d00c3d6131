/* Which instruction set the inner loops use.
 *
 * A family of loops is a struct of function pointers in simd/NAME.h. Its one source, simd/loops/NAME.c, is
 * compiled once a level and fills one table each time. */
#pragma once

#include <stdbool.h>

typedef enum { SIMD_GENERIC, SIMD_AVX2, SIMD_AVX512, SIMD_LEVEL_COUNT } SimdLevel;

/* Loops have no scalar tails. Given n samples, one may write up to the next multiple of ROW_BLOCK, and read
 * up to ROW_SLACK samples past the last that it needs, whose values do not matter. */
enum { ROW_BLOCK = 64, ROW_SLACK = 256 };

SimdLevel simd_best_level(void);    /* that this CPU runs */
void simd_limit(SimdLevel highest); /* before any thread starts; without it, the best level is used */
SimdLevel simd_level(void);
const char *simd_level_name(SimdLevel level);

/* Declares a family's tables, and `name()`, which returns the one in use. */
#ifdef __x86_64__
#define SIMD_FAMILY(Type, name)                                                                              \
    extern const Type name##_generic, name##_avx2, name##_avx512;                                            \
    static inline const Type *name(void) {                                                                   \
        static const Type *const tables[] = {&name##_generic, &name##_avx2, &name##_avx512};                 \
        return tables[simd_level()];                                                                         \
    }
#else
#define SIMD_FAMILY(Type, name)                                                                              \
    extern const Type name##_generic;                                                                        \
    static inline const Type *name(void) {                                                                   \
        return &name##_generic;                                                                              \
    }
#endif
