/* The row operations that expressions compile to. */
#pragma once

#include <stdint.h>

#include "simd/level.h"

/* X(NAME, cost in vector operations). Operands are a, b and c. Truth is 1, and anything but 0 is true.
 * Only the compiler makes the last few:
 * - LOOK_UP gives table[a - b], with the index kept within 0 to c.
 * - BELL and then POWER_OF_TWO give exp(table[0] * (a - b)^2 + c). In one loop the chain of steps would be
 * too long for the CPU to overlap enough vectors.
 * - WEIGH_BY_POWER takes POWER_OF_TWO of a as a weight. It adds that to c, in place, and b times it to the
 * result. */
// clang-format off
#define FOR_EACH_OPERATION(X) \
    X(COPY, 1) X(NEGATE, 1) X(ADD, 1) X(SUBTRACT, 1) X(MULTIPLY, 1) X(MULTIPLY_ADD, 1) \
    X(DIVIDE, 6) X(REMAINDER, 20) X(POWER, 60) \
    X(LESS, 1) X(LESS_EQUAL, 1) X(EQUAL, 1) X(UNEQUAL, 1) X(AND, 2) X(OR, 2) X(SELECT, 2) \
    X(ABS, 1) X(MIN, 2) X(MAX, 2) X(CLAMP, 2) X(FLOOR, 4) X(ROUND, 6) \
    X(SQRT, 8) X(EXP, 12) X(LOG, 18) X(SIN, 24) X(COS, 24) X(ATAN2, 30) X(HYPOT, 10) \
    X(TAN, 54) X(ASIN, 42) X(ACOS, 42) X(ATAN, 30) X(TANH, 28) X(ASINH, 42) \
    X(LOG2, 18) X(LOG10, 30) X(CEIL, 4) X(IS_NAN, 2) \
    X(SQUARED_DIFFERENCE, 1) X(EXP_OF_MULTIPLY_ADD, 8) X(LOOK_UP, 16) \
    X(BELL, 3) X(POWER_OF_TWO, 6) X(WEIGH_BY_POWER, 7)
// clang-format on

#define OPERATION_NAME(name, cost) OP_##name,
typedef enum { FOR_EACH_OPERATION(OPERATION_NAME) } Operation;
#undef OPERATION_NAME

enum { MAX_OPERATION_ARGS = 3 };

/* `out` and `in` index a table of rows. Unused operands must index one too. `out` may be an operand. */
typedef struct {
    Operation operation;
    int out, in[MAX_OPERATION_ARGS];
    /* ROW_BLOCK, or 0 for an operand that is the same all along: its row holds ROW_BLOCK copies. */
    uint8_t step[MAX_OPERATION_ARGS];
    const float *table;
} Instruction;

typedef struct {
    void (*run)(const Instruction *code, int length, float *const *rows, int count);
    void (*fill)(float *out, float value);                    /* one ROW_BLOCK */
    void (*ramp)(float *out, int first, int step, int count); /* first + i * step */
    /* Adds `partial` to `total`. It is left as 0, or with `last` as the total. */
    void (*carry)(double *total, float *partial, bool last, int count);
} FormulaLoops;

SIMD_FAMILY(FormulaLoops, formula_loops)
