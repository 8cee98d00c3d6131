/* Each row operation against the C library, at every level. */
#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/sizes.h"
#include "nodes/formula/terms.h"

#include <cmocka.h> /* last, since it makes fail() a macro */
#include <string.h>

enum { LENGTH = 64 * 64, ROUNDS = 12 };

static const float specials[] = {
    0,          1e-45f,  1e-39f,     FLT_MIN, 1e-25f,  0.1f,  0.49999997f, 0.5f,    0.99999994f, 1,
    1.0000001f, 1.5f,    2,          2.5f,    3,       10,    88.5f,       89,      127,         255,
    65535,      4194304, 8388607.5f, 8388609, 0x1p24f, 1e10f, 1e25f,       FLT_MAX, INFINITY,    NAN};

static float a[LENGTH], b[LENGTH], c[LENGTH], out[LENGTH];
static unsigned short seed[3];

static float special(size_t index) {
    return (index % 2 ? -1.0f : 1.0f) * specials[index / 2 % COUNT_OF(specials)];
}

static float random_value(int round) {
    double unit = 2 * erand48(seed) - 1;
    switch (round % 4) {
    case 0:
        return (float)(unit * exp2(250 * erand48(seed) - 125));
    case 1:
        return (float)(unit * 4);
    case 2:
        return (float)(unit * 100);
    default:
        return (float)rint(unit * 65535);
    }
}

/* Round 0 pairs every special value with every other. */
static void fill_operands(int round) {
    for (size_t i = 0; i < LENGTH; i++) {
        a[i] = round ? random_value(round) : special(i);
        b[i] = round ? random_value(round + round / 4) : special(i / (2 * COUNT_OF(specials)));
        c[i] = random_value(1);
    }
}

static void run(Operation operation, int step_b) {
    Instruction instruction = {operation, 0, {1, 2, 3}, {ROW_BLOCK, step_b, ROW_BLOCK}};
    formula_loops()->run(&instruction, 1, (float *[]){out, a, b, c}, LENGTH);
}

static bool agrees(Operation operation, int i) {
    double exact = operation_value(operation, a[i], b[i], c[i]);
    float wanted = (float)exact, got = out[i];
    if (got == wanted || (isnan(got) && isnan(wanted)))
        return true;
    switch (operation) {
    case OP_MULTIPLY_ADD: /* the product may be rounded */
        return fabs(got - exact) <= FLT_EPSILON * (fabs(exact) + fabsf(c[i])) + FLT_MIN;
    case OP_EXP:
    case OP_POWER:
    case OP_LOG:
    case OP_ATAN2:
    case OP_HYPOT:
        return fabs(got - exact) <= 4e-7 * fabs(exact) + 1.01 * FLT_MIN;
    case OP_TAN:
    case OP_ASIN:
    case OP_ACOS:
    case OP_ATAN:
    case OP_TANH:
    case OP_ASINH:
        return fabs(got - exact) <= 4e-6 * fabs(exact) + 1.01 * FLT_MIN;
    case OP_LOG2:
    case OP_LOG10:
        return exact != floor(exact) && fabs(got - exact) <= FLT_EPSILON * fabs(exact);
    case OP_SIN:
    case OP_COS:
        return fabs(got - exact) <= 2e-7;
    default:
        return false;
    }
}

static void choose_level(void **state) {
    SimdLevel level = *(const SimdLevel *)*state;
    if (level > simd_best_level())
        skip();
    simd_limit(level);
}

static void operations_agree(void **state) {
    choose_level(state);
    for (int round = 0; round < ROUNDS; round++) {
        fill_operands(round);
        for (Operation operation = OP_COPY; operation <= OP_IS_NAN; operation++) {
            run(operation, ROW_BLOCK);
            for (int i = 0; i < LENGTH; i++)
                if (!agrees(operation, i))
                    fail_msg("operation %d of %.9g, %.9g, %.9g gave %.9g, not %.9g", operation, a[i], b[i],
                             c[i], out[i], operation_value(operation, a[i], b[i], c[i]));
        }
    }
}

static void whole_powers_are_exact(void **state) {
    choose_level(state);
    for (int i = 0; i < LENGTH; i++)
        a[i] = (float)(i % 511 - 255);
    for (int power = 0; power <= 3; power++) {
        formula_loops()->fill(b, (float)power);
        run(OP_POWER, 0);
        for (int i = 0; i < LENGTH; i++)
            assert_true(out[i] == pow(a[i], power));
    }
}

static void a_fused_exponential_is_as_good_as_its_argument(void **state) {
    choose_level(state);
    for (int round = 0; round < ROUNDS; round++) {
        fill_operands(round);
        formula_loops()->fill(b, 1);
        memset(c, 0, sizeof c);
        run(OP_EXP_OF_MULTIPLY_ADD, 0);
        for (int i = 0; i < LENGTH; i++) {
            double exact = exp((double)a[i]),
                   allowed = (2 + fminf(fabsf(a[i]), 90)) * FLT_EPSILON * exact + 1.01 * FLT_MIN;
            if (exact <= FLT_MAX ? !(fabs(out[i] - exact) <= allowed)
                : isnan(exact)   ? !isnan(out[i])
                                 : out[i] != INFINITY)
                fail_msg("exp(%.9g) gave %.9g", a[i], out[i]);
        }
    }
}

#define AT_LEVEL(test, level)                                                                                \
    {                                                                                                        \
#test " " #level, test, .initial_state = &(SimdLevel) {                                              \
            level                                                                                            \
        }                                                                                                    \
    }
#define AT_EVERY_LEVEL(test)                                                                                 \
    AT_LEVEL(test, SIMD_GENERIC), AT_LEVEL(test, SIMD_AVX2), AT_LEVEL(test, SIMD_AVX512)

int main(void) {
    const struct CMUnitTest tests[] = {AT_EVERY_LEVEL(operations_agree),
                                       AT_EVERY_LEVEL(whole_powers_are_exact),
                                       AT_EVERY_LEVEL(a_fused_exponential_is_as_good_as_its_argument)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
