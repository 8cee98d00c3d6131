#include "nodes/formula/terms.h"

#include <math.h>
#include <string.h>

#include "base/sizes.h"

enum { HIGHEST_MULTIPLIED_POWER = 16 };

double operation_value(Operation operation, double a, double b, double c) {
    switch (operation) {
    case OP_COPY:
    case OP_BELL:
    case OP_POWER_OF_TWO:
    case OP_WEIGH_BY_POWER:
    case OP_LOOK_UP:
        break;
    case OP_NEGATE:
        return -a;
    case OP_ADD:
        return a + b;
    case OP_SUBTRACT:
        return a - b;
    case OP_MULTIPLY:
        return a * b;
    case OP_MULTIPLY_ADD:
        return a * b + c;
    case OP_DIVIDE:
        return a / b;
    case OP_REMAINDER:
        return fmod(a, b);
    case OP_POWER:
        return pow(a, b);
    case OP_LESS:
        return a < b;
    case OP_LESS_EQUAL:
        return a <= b;
    case OP_EQUAL:
        return a == b;
    case OP_UNEQUAL:
        return a != b;
    case OP_AND:
        return a != 0 && b != 0;
    case OP_OR:
        return a != 0 || b != 0;
    case OP_SELECT:
        return a != 0 ? b : c;
    case OP_ABS:
        return fabs(a);
    case OP_MIN:
        return fmin(a, b);
    case OP_MAX:
        return fmax(a, b);
    case OP_CLAMP:
        return isnan(a) ? a : fmin(fmax(a, b), c);
    case OP_FLOOR:
        return floor(a);
    case OP_ROUND:
        return round(a);
    case OP_SQRT:
        return sqrt(a);
    case OP_EXP:
        return exp(a);
    case OP_LOG:
        return log(a);
    case OP_SIN:
        return sin(a);
    case OP_COS:
        return cos(a);
    case OP_ATAN2:
        return atan2(a, b);
    case OP_HYPOT:
        return hypot(a, b);
    case OP_TAN:
        return tan(a);
    case OP_ASIN:
        return asin(a);
    case OP_ACOS:
        return acos(a);
    case OP_ATAN:
        return atan(a);
    case OP_TANH:
        return tanh(a);
    case OP_ASINH:
        return asinh(a);
    case OP_LOG2:
        return log2(a);
    case OP_LOG10:
        return log10(a);
    case OP_CEIL:
        return ceil(a);
    case OP_IS_NAN:
        return isnan(a) != 0;
    case OP_SQUARED_DIFFERENCE:
        return (a - b) * (a - b);
    case OP_EXP_OF_MULTIPLY_ADD:
        return exp(a * b + c);
    }
    return a;
}

static uint64_t bits_of(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint32_t hash_of(const Term *term) {
    const uint64_t parts[] = {bits_of(term->value), term->kind,    term->index,
                              term->args[0],        term->args[1], term->args[2]};
    uint64_t hash = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        hash = (hash ^ hash >> 32 ^ parts[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(hash >> 32);
}

static bool same_term(const Term *a, const Term *b) {
    return a->kind == b->kind && a->index == b->index && memcmp(a->args, b->args, sizeof a->args) == 0 &&
           bits_of(a->value) == bits_of(b->value);
}

/* Buckets hold a position plus 1. */
static int intern(Terms *terms, Term term) {
    uint32_t bucket_count = 2 * (uint32_t)terms->capacity, at = hash_of(&term) % bucket_count;
    for (; terms->buckets[at]; at = (at + 1) % bucket_count)
        if (same_term(&terms->terms[terms->buckets[at] - 1], &term))
            return terms->buckets[at] - 1;
    if (terms->count == terms->capacity) {
        terms->overflowed = true;
        return 0;
    }
    terms->terms[terms->count] = term;
    terms->buckets[at] = ++terms->count;
    return terms->count - 1;
}

bool terms_init(Terms *terms, Arena *arena, int capacity) {
    *terms = (Terms){.terms = arena_alloc(arena, capacity, sizeof(Term)),
                     .capacity = capacity,
                     .buckets = arena_alloc(arena, capacity, 2 * sizeof(int))};
    if (!terms->terms || !terms->buckets)
        return false;
    term_constant(terms, 0);
    return true;
}

int term_constant(Terms *terms, double value) {
    return intern(terms, (Term){TERM_CONSTANT, .value = value});
}

static unsigned leaf_varies(TermKind kind, int index) {
    if (kind == TERM_OPERAND) /* it may turn out to be a number */
        return 0;
    if (kind == TERM_TOTAL)
        return VARIES_BY_TOTAL;
    if (kind == TERM_CHANNEL || kind == TERM_TAP)
        return VARIES_BY_PIXEL;
    if (kind == TERM_STATE || index == VARIABLE_V || index >= VARIABLE_A)
        return VARIES_BY_PIXEL | VARIES_BY_CELL;
    if (index >= VARIABLE_K)
        return VARIES_BY_CELL;
    return index >= VARIABLE_WIDTH ? 0 : VARIES_BY_PIXEL;
}

int term_leaf(Terms *terms, TermKind kind, int index) {
    return intern(terms, (Term){kind, index, .varies = leaf_varies(kind, index)});
}

int term_neighbour(Terms *terms, int count, const int offsets[MAX_OPERATION_ARGS]) {
    return intern(terms,
                  (Term){TERM_NEIGHBOUR, count, {offsets[0], offsets[1], offsets[2]}, VARIES_BY_PIXEL});
}

bool term_is_offset(const Term *term) {
    return term->kind == TERM_CONSTANT && term->value == floor(term->value) && fabs(term->value) <= MAX_SIDE;
}

static int multiplied_out(Terms *terms, int base, int power) {
    if (power < 0)
        return term_of(terms, OP_DIVIDE, term_constant(terms, 1), multiplied_out(terms, base, -power), 0);
    if (power <= 1)
        return power ? base : term_constant(terms, 1);
    int half = multiplied_out(terms, base, power / 2);
    int square = term_of(terms, OP_MULTIPLY, half, half, 0);
    return power % 2 ? term_of(terms, OP_MULTIPLY, square, base, 0) : square;
}

/* A cheaper term for `a OPERATION k`, or -1. Other divisions stay, or floor(v / 3) could be off by one. */
static int with_constant(Terms *terms, Operation operation, int a, double k) {
    const Term *left = &terms->terms[a];
    bool scales = operation == OP_MULTIPLY || operation == OP_DIVIDE;
    int exponent;
    if (scales && k == 1)
        return a;
    if (scales && term_is(left, OP_NEGATE))
        return term_of(terms, operation, left->args[0], term_constant(terms, -k), 0);
    if (operation == OP_DIVIDE && fabs(frexp(k, &exponent)) == 0.5 && exponent > -100 && exponent < 100)
        return term_of(terms, OP_MULTIPLY, a, term_constant(terms, 1 / k), 0);
    if (operation == OP_POWER && k == 0.5)
        return term_of(terms, OP_SQRT, a, 0, 0);
    if (operation == OP_POWER && k == floor(k) && fabs(k) <= HIGHEST_MULTIPLIED_POWER)
        return multiplied_out(terms, a, (int)k);
    return -1;
}

/* Under exp(), as in a Gaussian weight, the last bit of a quotient decides nothing. */
static int without_division(Terms *terms, int position) {
    const Term *term = &terms->terms[position], *divisor = &terms->terms[term->args[1]];
    if (!term_is(term, OP_DIVIDE) || divisor->kind != TERM_CONSTANT || !isnormal((float)(1 / divisor->value)))
        return position;
    return term_of(terms, OP_MULTIPLY, term->args[0], term_constant(terms, 1 / divisor->value), 0);
}

/* The same for a sum's two sides. A scaled term is added rather than subtracted, so that the two steps fuse.
 */
static int plain_exponent(Terms *terms, int position) {
    Term sum = terms->terms[position];
    if (!term_is(&sum, OP_ADD) && !term_is(&sum, OP_SUBTRACT))
        return without_division(terms, position);
    int left = without_division(terms, sum.args[0]), right = without_division(terms, sum.args[1]);
    const Term *product = &terms->terms[right], *factor = &terms->terms[product->args[1]];
    if (term_is(&sum, OP_ADD) || !term_is(product, OP_MULTIPLY) || factor->kind != TERM_CONSTANT)
        return term_of(terms, sum.index, left, right, 0);
    return term_of(terms, OP_ADD, left,
                   term_of(terms, OP_MULTIPLY, product->args[0], term_constant(terms, -factor->value), 0), 0);
}

int term_of(Terms *terms, Operation operation, int a, int b, int c) {
    const Term *x = &terms->terms[a], *y = &terms->terms[b], *z = &terms->terms[c];
    if (x->kind == TERM_CONSTANT && y->kind == TERM_CONSTANT && z->kind == TERM_CONSTANT)
        return term_constant(terms, operation_value(operation, x->value, y->value, z->value));
    if (operation == OP_SELECT && x->kind == TERM_CONSTANT)
        return x->value != 0 ? b : c;
    /* One order for both spellings, with a constant last. */
    bool commutes = operation == OP_ADD || operation == OP_MULTIPLY;
    if (commutes && y->kind != TERM_CONSTANT && (x->kind == TERM_CONSTANT || a > b))
        return term_of(terms, operation, b, a, c);
    if (operation == OP_EXP)
        a = plain_exponent(terms, a);
    int cheaper = y->kind == TERM_CONSTANT ? with_constant(terms, operation, a, y->value) : -1;
    if (cheaper >= 0)
        return cheaper;
    return intern(terms, (Term){TERM_OPERATION, operation, {a, b, c}, x->varies | y->varies | z->varies});
}
