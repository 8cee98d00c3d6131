/* The fold of weighted sums: OUTPUTS of them, out of the GROUP_OUTPUTS that a group of inputs has. */

typedef struct {
    LongSum sums[OUTPUTS];
} Fold;

INLINE void fold_begin(const Site *s, Fold *fold, int4 at) {
    UNROLLED
    for (int i = 0; i < OUTPUTS; i++)
        fold->sums[i].part = fold->sums[i].total = fold->sums[i].excess = 0;
}

INLINE void fold_cell(const Site *s, Fold *fold, local const float *sample, local const float *weights) {
    UNROLLED
    for (int i = 0; i < OUTPUTS; i++)
        fold->sums[i].part += weights[i] * *sample;
}

INLINE void fold_carry(Fold *fold) {
    UNROLLED
    for (int i = 0; i < OUTPUTS; i++)
        carry_part(&fold->sums[i]);
}

INLINE void fold_end(const Site *s, Fold *fold, int4 at) {
    int first = at.w % BUNDLES_A_GROUP * OUTPUTS, group = at.w / BUNDLES_A_GROUP;
    UNROLLED
    for (int i = 0; i < OUTPUTS; i++)
        if (first + i < GROUP_OUTPUTS)
            finish(s, (int4)(at.xyz, group * GROUP_OUTPUTS + first + i),
                   sum_of(fold->sums[i]) +
                       (BIASES < 0 ? 0 : s->data[BIASES + group * GROUP_OUTPUTS + first + i]));
}
