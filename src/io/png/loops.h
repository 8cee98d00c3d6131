/* The row filters of PNG's fast path; simd/loops/png.c has them for each instruction set. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct PngLoops PngLoops;
