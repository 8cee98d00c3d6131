#include "nodes/formula/formula.h"

#include <math.h>

#include "base/sizes.h"
#include "nodes/formula/interpret.h"

enum {
    SPARE_TERMS = 64,
    REGISTER_FLOATS = 4096, /* all registers together take half of a first-level cache */
    SHORTEST_CHUNK = 128,
    LONGEST_CHUNK = 1024,
};

bool window_holds(const Kernel *window, size_t index) {
    return !window->cells || window->keeps_zeros || window->cells[index] != 0;
}

size_t window_cell_count(const Kernel *window) {
    size_t count = 0, all = kernel_cell_count(window);
    for (size_t i = 0; i < all; i++)
        count += window_holds(window, i);
    return count;
}

void formula_cell_values(const Formula *formula, size_t index, size_t number, double *values) {
    const Kernel *window = formula->window;
    const int *size = window->size, *anchor = formula->footprint->anchor;
    int x = (int)(index % size[AXIS_X]), row = (int)(index / size[AXIS_X]);
    int y = row % size[AXIS_Y], z = row / size[AXIS_Y];
    const double from_k_on[] = {window->cells ? window->cells[index] : 1, x - anchor[AXIS_X],
                                y - anchor[AXIS_Y], z - anchor[AXIS_Z], (double)number};
    for (int t = 0; t < formula->terms.count; t++) {
        const Term *term = &formula->terms.terms[t];
        if (term_phase(term) != PHASE_TABLE)
            values[t] = term->value;
        else if (term->kind == TERM_VARIABLE)
            values[t] = from_k_on[term->index - VARIABLE_K];
        else
            values[t] = operation_value(term->index, values[term->args[0]], values[term->args[1]],
                                        values[term->args[2]]);
    }
}

static void tabulate(const FormulaParams *params, size_t index, size_t number, double *values) {
    const Program *program = &params->program;
    formula_cell_values(&params->formula, index, number, values);
    for (int i = 0; i < program->tabled_count; i++)
        params->table[number * program->tabled_count + i] =
            (float)values[program->rows[program->tabled[i]].term - params->formula.terms.terms];
}

/* A copy that points at nothing of the caller's. */
static Formula lasting_copy(Graph *graph, Formula formula) {
    formula.terms.terms = graph_copy(graph, formula.terms.terms, formula.terms.count * sizeof(Term));
    formula.footprint = graph_copy(graph, formula.footprint, sizeof(Footprint));
    formula.window = formula.window ? graph_copy(graph, formula.window, sizeof(Kernel)) : NULL;
    formula.inputs = NULL;
    return formula;
}

static void list_cells(Graph *graph, FormulaParams *params) {
    const Kernel *window = params->formula.window;
    const int *size = window->size;
    int stride = params->stride[AXIS_X], tabled_count = params->program.tabled_count;
    size_t count = params->cell_count = window_cell_count(window);
    size_t bytes =
        size_add(graph->arena.bytes, size_mul(count, sizeof(WindowCell) + tabled_count * sizeof(float)));
    if (!limits_allow_memory(&graph->limits, graph->file, bytes, graph->error))
        graph_abort(graph);
    params->cells = graph_alloc(graph, count, sizeof(WindowCell));
    params->table = graph_alloc(graph, count, tabled_count * sizeof(float));
    params->window_width = size[AXIS_X];
    params->line_count = stride > 1 ? int_min(stride, size[AXIS_X]) : 0;
    params->line_pitch = round_up(params->chunk + size[AXIS_X] / stride, ROW_BLOCK);
    double *values = graph_alloc(graph, params->formula.terms.count, sizeof *values);
    for (size_t index = 0, n = 0; n < count; index++) {
        if (!window_holds(window, index))
            continue;
        int x = (int)(index % size[AXIS_X]), row = (int)(index / size[AXIS_X]);
        int y = row % size[AXIS_Y], z = row / size[AXIS_Y];
        params->cells[n] = (WindowCell){y, z, x % stride * params->line_pitch + x / stride};
        if (tabled_count > 0)
            tabulate(params, index, n, values);
        n++;
    }
}

Node *formula_node(Graph *graph, const char *name, Shape shape, Formula *formula) {
    if (formula->terms.overflowed)
        graph_fail(graph, "the expression has too many terms");
    FormulaParams *params = graph_alloc(graph, 1, sizeof *params);
    params->written = lasting_copy(graph, *formula);
    params->program = program_compile(graph, formula);
    params->formula = *formula;
    params->loops = formula_loops();
    const Program *program = &params->program;
    int fitting = REGISTER_FLOATS / int_max(program->register_count, 1) / ROW_BLOCK * ROW_BLOCK;
    params->chunk = int_clamp(fitting, SHORTEST_CHUNK, LONGEST_CHUNK);
    for (int i = 0; i < program->row_count; i++)
        params->register_floats += formula_row_floats(params, program->rows[i].kind);
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        params->origin[axis] = formula->footprint->offset[axis] + formula->footprint->anchor[axis];
        params->stride[axis] = formula->footprint->stride[axis];
    }
    params->origin[AXIS_Z] += formula->first_slice;
    if (formula->state_count > 0)
        list_cells(graph, params);
    Node *node = graph_node(graph, name, shape, formula_tile, params, formula->input_count, formula->inputs);
    node->kind = NODE_FORMULA;
    node->scratch_size = formula_scratch_size;
    node->cost = program->cost[PHASE_SETUP] + program->cost[PHASE_FINISH] +
                 program->cost[PHASE_CELL] * (float)params->cell_count;
    return node;
}

Formula formula_begin(Graph *graph, const ImageInfo *image, int first_slice, int term_count) {
    Formula formula = {.image = *image, .first_slice = first_slice};
    if (!terms_init(&formula.terms, &graph->arena, term_count * TERMS_PER_STEP + SPARE_TERMS))
        graph_fail(graph, "out of memory");
    return formula;
}

static int if_nan(Terms *terms, int tested, int then, int otherwise) {
    return term_of(terms, OP_SELECT, term_of(terms, OP_IS_NAN, tested, 0, 0), then, otherwise);
}

/* Arithmetic spreads NaN by itself, but comparisons and choices must be made to. && and || follow Kleene's
 * logic: one side can settle them, so `isnan(v) || v < 0` is never missing. */
int formula_operation(Formula *formula, Operation operation, int a, int b, int c) {
    Terms *terms = &formula->terms;
    int plain = term_of(terms, operation, a, b, c);
    if (!formula->spreads_nan)
        return plain;
    int nan = term_constant(terms, NAN);
    switch (operation) {
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_EQUAL:
    case OP_UNEQUAL:
    case OP_MIN:
    case OP_MAX:
        return if_nan(terms, a, nan, if_nan(terms, b, nan, plain));
    case OP_CLAMP:
        return if_nan(terms, b, nan, if_nan(terms, c, nan, plain));
    case OP_SELECT:
        return if_nan(terms, a, nan, plain);
    case OP_AND:
        return term_of(terms, OP_SELECT, plain, if_nan(terms, a, nan, if_nan(terms, b, nan, plain)), 0);
    case OP_OR: {
        int is_settled = term_of(terms, OP_OR, if_nan(terms, a, 0, a), if_nan(terms, b, 0, b), 0);
        return term_of(terms, OP_SELECT, is_settled, is_settled,
                       if_nan(terms, a, nan, if_nan(terms, b, nan, 0)));
    }
    default:
        return plain;
    }
}

static int import_term(Formula *formula, const Term *term) {
    Terms *terms = &formula->terms;
    const ImageInfo *image = &formula->image;
    if (term->kind == TERM_CONSTANT)
        return term_constant(terms, term->value);
    if (term->kind == TERM_OPERATION)
        return formula_operation(formula, term->index, term->args[0], term->args[1], term->args[2]);
    if (term->index == VARIABLE_WHITE)
        return term_constant(terms, image->traits.values.white);
    if (term->index == VARIABLE_WIDTH || term->index == VARIABLE_HEIGHT)
        return term_constant(terms,
                             shape_length(image->shape, term->index == VARIABLE_WIDTH ? AXIS_X : AXIS_Y));
    return term_leaf(terms, TERM_VARIABLE, term->index);
}

int formula_import(Graph *graph, Formula *formula, const Terms *parsed, Substitute *substitute,
                   void *context) {
    int *copies = graph_alloc(graph, parsed->count, sizeof *copies);
    for (int t = 0; t < parsed->count; t++) {
        Term term = parsed->terms[t];
        for (int i = 0; i < MAX_OPERATION_ARGS; i++)
            term.args[i] = copies[term.args[i]];
        copies[t] = substitute(context, &term);
        if (copies[t] < 0)
            copies[t] = import_term(formula, &term);
    }
    return copies[parsed->root];
}
