/* Expressions as lists of terms, in which constants are folded and equal terms are one. */
#pragma once

#include "base/arena.h"
#include "base/limits.h"
#include "simd/formula.h"

typedef enum {
    VARIABLE_V,
    VARIABLE_C,
    VARIABLE_X,
    VARIABLE_Y,
    VARIABLE_Z,
    VARIABLE_CH,
    VARIABLE_WIDTH,
    VARIABLE_HEIGHT,
    VARIABLE_WHITE,
    VARIABLE_K,
    VARIABLE_DX,
    VARIABLE_DY,
    VARIABLE_DZ,
    VARIABLE_CELL, /* the last counts cells from 0 */
    VARIABLE_A,
    VARIABLE_B,
} Variable;

/* Each says what Term.index is. */
typedef enum {
    TERM_CONSTANT,
    TERM_OPERATION, /* an Operation */
    TERM_VARIABLE,  /* a Variable */
    /* Only as parsed: */
    TERM_CHANNEL,   /* of v0, v1, ... */
    TERM_OPERAND,   /* into the stage's args */
    TERM_NEIGHBOUR, /* how many offsets p() was given, which are the args */
    /* Only in a Formula: */
    TERM_TAP,   /* into its taps */
    TERM_STATE, /* into its states: the value so far */
    TERM_TOTAL, /* the same, after the last cell */
} TermKind;

enum { VARIES_BY_PIXEL = 1, VARIES_BY_CELL = 2, VARIES_BY_TOTAL = 4 };

typedef struct {
    TermKind kind;
    int index;
    int args[MAX_OPERATION_ARGS]; /* earlier terms; unused ones are 0 */
    unsigned varies;
    double value;
} Term;

/* Term 0 is the constant 0. */
typedef struct {
    Term *terms;
    int count, capacity;
    int root;
    bool overflowed; /* a term did not fit, and 0 stood in for it */
    int *buckets;    /* twice the capacity */
} Terms;

/* The most terms that one call below adds. */
enum { TERMS_PER_STEP = 12 };

bool terms_init(Terms *terms, Arena *arena, int capacity);

/* Each returns a term's position. */
int term_constant(Terms *terms, double value);
int term_leaf(Terms *terms, TermKind kind, int index);
int term_neighbour(Terms *terms, int count, const int offsets[MAX_OPERATION_ARGS]);
int term_of(Terms *terms, Operation operation, int a, int b, int c);

#define BAD_OFFSET "the offsets of p() must be whole numbers, within the limit of 1,000,000"
bool term_is_offset(const Term *term);

double operation_value(Operation operation, double a, double b, double c);

static inline float operation_cost(Operation operation) {
#define OPERATION_COST(name, cost) cost,
    static const float costs[] = {FOR_EACH_OPERATION(OPERATION_COST)};
    return costs[operation];
}

static inline bool term_is(const Term *term, Operation operation) {
    return term->kind == TERM_OPERATION && term->index == (int)operation;
}
