/* Splits two vectors into their even and odd lanes, and weaves those together again. The shuffles stay within
 * 16 bytes, so each four lanes of a result are two from the first vector, and then two from the second. */
#pragma once

#include "simd/loops/vector.h"

#if VECTOR_BYTES >= 32
#define EVEN_OF(a, b) X86(shuffle_ps)(a, b, 0x88)
#define ODD_OF(a, b) X86(shuffle_ps)(a, b, 0xdd)
#define WOVEN_FIRST(even, odd) X86(unpacklo_ps)(even, odd)
#define WOVEN_SECOND(even, odd) X86(unpackhi_ps)(even, odd)
#else
#define EVEN_OF(a, b) SHUFFLE(a, b, 0, 2, 4, 6)
#define ODD_OF(a, b) SHUFFLE(a, b, 1, 3, 5, 7)
#define WOVEN_FIRST(even, odd) SHUFFLE(even, odd, 0, 4, 1, 5)
#define WOVEN_SECOND(even, odd) SHUFFLE(even, odd, 2, 6, 3, 7)
#endif
