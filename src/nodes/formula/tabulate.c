#include "nodes/formula/tabulate.h"

#include <math.h>

#include "base/sizes.h"

enum { LONGEST_TABLE = 1024, MOST_TABLES = 16, NO_KEY = -1, ANY_KEY = 0 };

typedef struct {
    int key;       /* the whole-numbered term that it is a function of */
    int low, high; /* if that is itself */
    float cost;    /* from there on */
    bool is_needed;
} Dependence;

static bool gives_bytes(const Formula *formula, const Term *term) {
    bool is_cell = term->kind == TERM_VARIABLE && term->index == VARIABLE_V;
    if (!is_cell && term->kind != TERM_TAP)
        return false;
    const Input *input = &formula->inputs[is_cell ? 0 : formula->taps[term->index].input];
    return loop_type(input->node, input->edge) == SAMPLE_U8;
}

static Dependence dependence_of(const Formula *formula, const Dependence *known, int position) {
    const Term *term = &formula->terms.terms[position];
    if (term->kind != TERM_OPERATION)
        return (Dependence){term->kind == TERM_CONSTANT  ? ANY_KEY
                            : gives_bytes(formula, term) ? position
                                                         : NO_KEY,
                            0, UINT8_MAX};
    const Dependence *a = &known[term->args[0]], *b = &known[term->args[1]];
    if (a->key == term->args[0] && b->key == term->args[1] && a->key != ANY_KEY && b->key != ANY_KEY &&
        a->high - a->low + b->high - b->low < LONGEST_TABLE &&
        (term_is(term, OP_ADD) || term_is(term, OP_SUBTRACT)))
        return term_is(term, OP_ADD) ? (Dependence){position, a->low + b->low, a->high + b->high}
                                     : (Dependence){position, a->low - b->high, a->high - b->low};
    Dependence own = {ANY_KEY, .cost = operation_cost(term->index) + 1};
    for (int i = 0; i < MAX_OPERATION_ARGS; i++) {
        const Dependence *arg = &known[term->args[i]];
        own.key = own.key == ANY_KEY                           ? arg->key
                  : arg->key == ANY_KEY || arg->key == own.key ? own.key
                                                               : NO_KEY;
        own.cost += i > 0 && term->args[i] == term->args[0] ? 0 : arg->cost;
    }
    return own;
}

/* Each step is rounded to a float, as it would have been. */
static const float *table_of(Graph *graph, const Terms *terms, const Dependence *known, int position) {
    int key = known[position].key;
    float *table = graph_alloc(graph, (size_t)known[key].high - known[key].low + 1, sizeof *table);
    float *values = graph_alloc(graph, (size_t)position + 1, sizeof *values);
    for (int number = known[key].low; number <= known[key].high; number++) {
        for (int t = 0; t <= position; t++) {
            const Term *term = &terms->terms[t];
            const int *args = term->args;
            values[t] = (float)(t == key              ? number
                                : known[t].key == key ? operation_value(term->index, values[args[0]],
                                                                        values[args[1]], values[args[2]])
                                                      : term->value);
        }
        table[number - known[key].low] = values[position];
    }
    graph_discard(graph, values);
    return table;
}

const float **tabulate_functions(Graph *graph, Formula *formula) {
    Terms *terms = &formula->terms;
    int count = terms->count, room = int_min(MOST_TABLES, (terms->capacity - count) / 2);
    const float **tables = graph_alloc(graph, (size_t)terms->capacity, sizeof *tables);
    Dependence *known = graph_alloc(graph, (size_t)count, sizeof *known);
    for (int t = 0; t < count; t++)
        known[t] = dependence_of(formula, known, t);
    known[terms->root].is_needed = true;
    for (int i = 0; i < formula->state_count; i++)
        known[formula->states[i].next].is_needed = true;
    for (int t = count - 1; t > 0; t--) {
        Term *term = &terms->terms[t];
        int key = known[t].key;
        if (known[t].is_needed && key > ANY_KEY && known[t].cost > 1.5F * operation_cost(OP_LOOK_UP) &&
            room-- > 0) {
            tables[t] = table_of(graph, terms, known, t);
            *term = (Term){TERM_OPERATION,
                           OP_LOOK_UP,
                           {key, term_constant(terms, known[key].low),
                            term_constant(terms, known[key].high - known[key].low)},
                           term->varies};
        }
        for (int i = 0; known[t].is_needed && i < MAX_OPERATION_ARGS && term->args[i] < count; i++)
            known[term->args[i]].is_needed = true;
    }
    return tables;
}
