/* Included before vector.h by loops that run beside a serial decoder. On some CPUs a single 512-bit
 * instruction slows the clock for a while, so the compiler is kept from adding any of its own accord. */
#pragma once

#if defined(BUILD_AVX512) && !defined(__clang__)
#pragma GCC target("prefer-vector-width=256")
#endif
