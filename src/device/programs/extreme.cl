/* The fold of the least or greatest sample, which starts from the identity and skips NaN. */

typedef float Fold;

INLINE void fold_begin(const Site *s, Fold *fold, int4 at) {
    *fold = LEAST ? INFINITY : -INFINITY;
}

INLINE void fold_cell(const Site *s, Fold *fold, local const float *sample, local const float *cell) {
    *fold = LEAST ? smaller(*sample, *fold) : larger(*sample, *fold);
}

INLINE void fold_carry(Fold *fold) {
}

INLINE void fold_end(const Site *s, Fold *fold, int4 at) {
    finish(s, at, *fold);
}
