/* What each PointStep computes, from the inputs a, b, c, d and the constants k. This text is both C, on
 * vectors, and OpenCL C, on floats: its reader defines POINT_STEP(name, inputs, expression) first. */

INLINE Floats decoded(Floats v) {
    return choose(v <= 0.04045F, v * (1 / 12.92F),
                  exponential(2.4F * logarithm((v + 0.055F) * (1 / 1.055F))));
}

INLINE Floats encoded(Floats v) {
    return choose(v <= 0.0031308F, v * 12.92F, 1.055F * exponential(logarithm(v) * (1 / 2.4F)) - 0.055F);
}

INLINE Floats within_unit(Floats v) {
    return smaller(splat(1), larger(splat(0), v));
}

/* The two curves of ITU-R BT.2100, with its constants. */
INLINE Floats pq_decoded(Floats v) {
    Floats root = positive_power(v, splat(1 / 78.84375F));
    Floats ratio = larger(splat(0), root - 0.8359375F) / (18.8515625F - 18.6875F * root);
    return positive_power(ratio, splat(1 / 0.1593017578125F));
}

INLINE Floats hlg_decoded(Floats v) {
    return choose(v <= 0.5F, v * v * (1 / 3.0F),
                  (exponential((v - 0.55991073F) * (1 / 0.17883277F)) + 0.28466892F) * (1 / 12.0F));
}

/* Reinhard's x / (1 + x), fitted between the knee and 1, where it starts with a slope of 1. */
INLINE Floats rolled_off(Floats v, Floats knee) {
    Floats excess = (v - knee) / (1 - knee);
    return knee + (1 - knee) * excess / (1 + excess);
}

INLINE Floats within_floats(Floats v) {
    return smaller(splat(FLT_MAX), larger(splat(-FLT_MAX), v));
}

INLINE Floats infinity_of(Floats grade) {
    return choose(grade > 1, splat(INFINITY), splat(0));
}

/* Halved, so that the widest range does not overflow; divided, so that both ends are exact. */
INLINE Floats stretched(Floats v, Floats low, Floats high, Floats white) {
    return choose(low < high, (0.5F * v - 0.5F * low) / (0.5F * high - 0.5F * low) * white, v);
}

INLINE Floats sauvola_level(Floats mean, Floats mean_square, Floats k, Floats range) {
    Floats deviation = square_root(larger(splat(0), mean_square - mean * mean));
    return mean * (1 + k * (deviation / range - 1));
}

/* Two values that are both lost in the noise count as equal. Any other quotient by noise is x/0. */
INLINE Floats ratio_above(Floats a, Floats b, Floats noise) {
    Ints faint = (a != 0) & (absolute(a) <= 4 * noise);
    return choose(absolute(b) <= noise, choose(faint, splat(1), splat(0)), a / b);
}

/* A NaN in either spreads. */
INLINE Floats at_least(Floats value, Floats least) {
    return choose(is_nan(least), least, larger(least, value));
}

/* Where only one shows, it is exactly that one. */
INLINE Floats composite(Floats top, Floats cover, Floats bottom, Floats bottom_cover) {
    Floats shown = bottom_cover * (1 - cover);
    return choose(cover > 0, choose(shown > 0, bottom + (top - bottom) * (cover / (cover + shown)), top),
                  bottom);
}

/* The logistic curve is tanh(gain * t), for t from -1 to 1, which `end` scales back to that range. */
INLINE Floats contrasted(Floats v, Floats white, Floats gain, Floats end) {
    return (vector_tanh(gain * (2 * within_unit(v / white) - 1)) / end + 1) * (0.5F * white);
}

INLINE Floats uncontrasted(Floats v, Floats white, Floats gain, Floats end) {
    Floats height = (2 * within_unit(v / white) - 1) * end;
    return within_unit(logarithm(larger(splat(FLT_MIN), 1 + height) / larger(splat(FLT_MIN), 1 - height)) /
                           (4 * gain) +
                       0.5F) *
           white;
}

POINT_STEP(AFFINE, 1, k[0] * a + k[1])
POINT_STEP(MIX, 2, k[0] * a + k[1] * b)
POINT_STEP(PRODUCT, 2, k[0] * a * b)
POINT_STEP(QUOTIENT, 2, choose(absolute(b) <= k[2], splat(0), k[0] * a / b) + k[1])
POINT_STEP(MINIMUM, 2, choose(is_nan(b), a, smaller(a, b)))
POINT_STEP(MAXIMUM, 2, choose(is_nan(b), a, larger(a, b)))
POINT_STEP(HYPOTENUSE, 2, vector_hypot(a, b))
POINT_STEP(MIXED_HYPOTENUSE, 4, vector_hypot(a + k[0] * b, c + k[1] * d))
POINT_STEP(REPLACE, 1, choose(a == k[0], k[1], a))
POINT_STEP(OVER, 2, k[1] + (a - k[1]) * (k[0] * b))
POINT_STEP(FROM_SRGB, 1, decoded(a / k[0]) * k[0])
POINT_STEP(TO_SRGB, 1, encoded(a / k[0]) * k[0])
POINT_STEP(MODERATE_PART, 1, choose(absolute(a) <= k[0], a, splat(0)))
POINT_STEP(HUGE_PART, 1, choose((absolute(a) > k[0]) & (absolute(a) <= FLT_MAX), k[1] * a, splat(0)))
POINT_STEP(GRADE, 1, choose(k[0] * a <= FLT_MAX, choose(k[0] * a > k[1], splat(1), splat(0)), splat(2)))
POINT_STEP(ADD_EXTREMES, 4,
           a + choose(c + d > 0, within_floats(k[0] * b), splat(0)) + infinity_of(c) - infinity_of(d))
POINT_STEP(NAN_WITHIN, 1, choose((a >= k[0]) & (a <= k[1]), splat(NAN), a))
POINT_STEP(ZERO_FOR_NAN, 1, choose(is_nan(a), splat(0), a))
POINT_STEP(IS_NUMBER, 1, choose(is_nan(a), splat(0), splat(1)))
POINT_STEP(MEAN_OF_PRESENT, 2, choose(absolute(b) < 1e-12F, splat(NAN), a / b))
POINT_STEP(WHERE_POSITIVE, 2, choose(b > 0, a, k[0]))
POINT_STEP(NAN_LIKE, 2, choose(is_nan(b), splat(NAN), a))
POINT_STEP(FROM_PQ, 1, pq_decoded(within_unit(k[0] * a)))
POINT_STEP(FROM_HLG, 1, hlg_decoded(within_unit(k[0] * a)))
POINT_STEP(ROLL_OFF, 2, choose(b > k[0], a *rolled_off(b, k[0]) / b, a))
POINT_STEP(COMPOSITE, 4, composite(a, k[0] * b, c, k[1] * d))
POINT_STEP(JOINT_ALPHA, 2, k[2] * (k[0] * a + k[1] * b * (1 - k[0] * a)))
POINT_STEP(MIX_IF_APART, 2, choose(absolute(a - b) < k[2], a, k[0] * a + k[1] * b))
POINT_STEP(RIDGE, 4,
           at_least((vector_hypot(0.5F * (a - c), b) - k[0] * (0.5F * (a + c))) * k[1],
                    choose(k[2] == 0, splat(0), d)))
POINT_STEP(ABSOLUTE, 1, absolute(a))
POINT_STEP(DIVIDE, 1, choose(k[0] == 0, splat(0), a / k[0]))
POINT_STEP(MASK, 2, (b / k[0]) * a)
POINT_STEP(GAMMA, 1, signed_as(positive_power(absolute(a) / k[0], k[1]) * k[0], a))
POINT_STEP(CONTRAST, 1, contrasted(a, k[0], k[1], k[2]))
POINT_STEP(UNDO_CONTRAST, 1, uncontrasted(a, k[0], k[1], k[2]))
POINT_STEP(POSTERIZE, 1, vector_round(within_unit(a / k[0]) * k[1]) * k[0] / k[1])
POINT_STEP(STRETCH, 3, stretched(a, b, c, k[0]))
POINT_STEP(SAUVOLA_MARGIN, 3, a - sauvola_level(b, c, k[0], k[1]))
POINT_STEP(GUARDED_RATIO, 4, ratio_above(a, b, larger(absolute(c), absolute(d)) * k[0]))
POINT_STEP(INVERT, 1, k[0] - a)
POINT_STEP(CLIP, 1, smaller(k[1], larger(k[0], a)))
POINT_STEP(ABOVE, 1, choose(a > k[0], k[1], splat(0)))
