#include "nodes/point_bounds.h"

#include <float.h>
#include <math.h>

static double magnitude_of(PointStep step, const double in[MAX_POINT_INPUTS], const double k[4],
                           bool b_is_whole) {
    double a = in[0], b = in[1];
    switch (step) {
    case POINT_AFFINE:
        return a * k[0] + k[1];
    case POINT_MIX:
        return a * k[0] + b * k[1];
    case POINT_MIX_IF_APART:
        return a * fmax(k[0], 1) + b * k[1];
    case POINT_RIDGE:
        return fmax((a + b + in[2]) * k[1], in[3]);
    case POINT_PRODUCT:
        return a * b * k[0];
    case POINT_QUOTIENT:
        return a * k[0] / fmax(k[2], b_is_whole) + k[1];
    case POINT_MINIMUM:
    case POINT_MAXIMUM:
    case POINT_ABSOLUTE:
    case POINT_NAN_WITHIN:
    case POINT_ZERO_FOR_NAN:
        return fmax(a, b);
    case POINT_WHERE_POSITIVE:
        return fmax(a, k[0]);
    case POINT_NAN_LIKE:
    case POINT_ROLL_OFF:
        return a;
    case POINT_HYPOTENUSE:
        return hypot(a, b);
    case POINT_MIXED_HYPOTENUSE:
        return hypot(a + b * k[0], in[2] + in[3] * k[1]);
    case POINT_REPLACE:
        return fmax(a, k[1]);
    case POINT_OVER:
        return k[1] + (a + k[1]) * k[0] * b;
    case POINT_FROM_SRGB:
        return k[0] * pow(1 + a / k[0], 2.4);
    case POINT_TO_SRGB:
        return 12.92 * a;
    case POINT_INVERT:
        return k[0] + a;
    case POINT_CLIP:
        return fmax(k[0], k[1]);
    case POINT_CONTRAST:
    case POINT_UNDO_CONTRAST:
    case POINT_POSTERIZE:
        return k[0];
    case POINT_ABOVE:
        return k[1];
    case POINT_DIVIDE:
        return k[0] == 0 ? 0 : a / k[0];
    case POINT_MASK:
        return fmax(a, 1) * b / k[0];
    case POINT_GAMMA:
        return k[0] * pow(a / k[0], k[1]);
    case POINT_MODERATE_PART:
        return fmin(a, k[0]);
    case POINT_HUGE_PART:
        return FLT_MAX * k[1];
    case POINT_GRADE:
        return 2;
    case POINT_IS_NUMBER:
    case POINT_FROM_PQ:
    case POINT_FROM_HLG:
        return 1;
    default:
        return INFINITY;
    }
}

Bounds point_bounds(PointStep step, PointConstants constants, const Input *inputs, int count) {
    double in[MAX_POINT_INPUTS] = {0}, k[4];
    bool makes_nan = step == POINT_NAN_WITHIN || (step == POINT_WHERE_POSITIVE && isnan(constants.k[0]));
    bool ends_nan = step == POINT_ABOVE || step == POINT_MODERATE_PART || step == POINT_HUGE_PART ||
                    step == POINT_GRADE || step == POINT_ZERO_FOR_NAN || step == POINT_IS_NUMBER;
    for (int i = 0; i < count; i++) {
        in[i] = input_bounds(&inputs[i]).magnitude;
        makes_nan |= input_bounds(&inputs[i]).may_be_nan;
    }
    for (int i = 0; i < 4; i++)
        k[i] = fabsf(constants.k[i]);
    bool b_is_whole = count > 1 && inputs[1].node->shape.type != SAMPLE_F32;
    return (Bounds){magnitude_of(step, in, k, b_is_whole), makes_nan && !ends_nan};
}
