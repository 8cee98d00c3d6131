#include "simd/formula.h"

#include "simd/loops/elementary.h"

INLINE Floats truth(Ints mask) {
    return (Floats)(mask & (Ints)splat(1));
}

INLINE Floats look_up(const float *table, Floats index, Floats last) {
    Ints at = __builtin_convertvector(smaller(larger(index, splat(0)), last), Ints);
#if VECTOR_BYTES == 64
    return _mm512_i32gather_ps((__m512i)at, table, sizeof *table);
#elif VECTOR_BYTES == 32
    return _mm256_i32gather_ps(table, (__m256i)at, sizeof *table);
#else
    return (Floats){table[at[0]], table[at[1]], table[at[2]], table[at[3]]};
#endif
}

INLINE Floats operate(Operation operation, Floats a, Floats b, Floats c, const float *table, float factor) {
    switch (operation) {
#define OPERATION(name, expression)                                                                          \
    case OP_##name:                                                                                          \
        return expression;
#include "simd/operations.h"
    case OP_BELL:
        return twos_in_exponential((a - b) * (a - b) * factor + c);
    case OP_POWER_OF_TWO:
    case OP_WEIGH_BY_POWER:
        return quick_power_of_two(a);
    case OP_LOOK_UP:
        break;
    }
    return look_up(table, a - b, c);
}

/* Only cheap operations gain from unrolling. */
INLINE void sweep(Operation operation, int cost, const Instruction *instruction, float *const *rows,
                  int count) {
    const int together = cost <= 12 ? 4 : 1;
    const float *a = rows[instruction->in[0]], *b = rows[instruction->in[1]];
    float *c = rows[instruction->in[2]];
    const int step_a = instruction->step[0], step_b = instruction->step[1], step_c = instruction->step[2];
    const float *table = instruction->table;
    const float factor = operation == OP_BELL ? table[0] : 0;
    float *out = rows[instruction->out];
    for (int x = 0; x < count; x += ROW_BLOCK, out += ROW_BLOCK, a += step_a, b += step_b, c += step_c)
        for (int group = 0; group < ROW_BLOCK; group += together * LANES) {
            UNROLLED
            for (int k = 0; k < 4; k++) {
                if (k >= together)
                    break;
                int i = group + k * LANES;
                Floats result = operate(operation, load(a + i), load(b + i), load(c + i), table, factor);
                if (operation == OP_WEIGH_BY_POWER) {
                    store(c + i, load(c + i) + in_register(result));
                    result = load(b + i) * result + load(out + i);
                }
                store(out + i, result);
            }
        }
}

static void run(const Instruction *code, int length, float *const *rows, int count) {
    for (const Instruction *instruction = code; instruction < code + length; instruction++)
        switch (instruction->operation) {
#define SWEEP(name, cost)                                                                                    \
    case OP_##name:                                                                                          \
        sweep(OP_##name, cost, instruction, rows, count);                                                    \
        break;
            FOR_EACH_OPERATION(SWEEP)
        }
}

static void fill(float *out, float value) {
    UNROLLED
    for (int i = 0; i < ROW_BLOCK; i += LANES)
        store(out + i, splat(value));
}

static void ramp(float *out, int first, int step, int count) {
    Floats values = {0};
    for (int i = 0; i < LANES; i++)
        values[i] = (float)(first + i * step);
    for (int i = 0; i < count; i += LANES, values += (float)(LANES * step))
        store(out + i, values);
}

static void carry(double *total, float *partial, bool last, int count) {
    for (int i = 0; i < count; i += LANES) {
        Doubles sum;
        memcpy(&sum, total + i, sizeof sum);
        sum += WIDEN(load(partial + i));
        store(partial + i, last ? NARROW(sum) : splat(0));
        memcpy(total + i, &sum, sizeof sum);
    }
}

const FormulaLoops SIMD_TABLE(formula_loops) = {run, fill, ramp, carry};
