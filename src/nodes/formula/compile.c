/* Terms come after their arguments, and equal ones are one already, so compiling is a few passes over a list:
 * 1. Costly functions of a small integer become tables.
 * 2. The readers of each term are counted, from the results backwards. A term without any is dead.
 * 3. Some operations absorb an argument that only they read, since each instruction is a trip through memory.
 * 4. Each phase's terms are emitted in order. A register is free again once its term's last reader is
 * emitted, and the latest to be freed is used first, so few are needed and they stay in the cache.
 * 5. The instructions that end a cell of a mean weighted by a bell become one.
 *
 * A term belongs to the outermost phase in which all that it depends on is known. That is what moves work out
 * of the loop over a window's cells. */
#include "nodes/formula/compile.h"

#include <assert.h>

#include "nodes/formula/tabulate.h"

typedef struct {
    Graph *graph;
    const Formula *formula;
    Term *terms;
    const float **tables; /* by term */
    int *uses;            /* by term: readers that are not yet emitted */
    int *row_of;          /* by term, or -1 */
    int *spare;           /* registers that nothing reads any more */
    int spare_count;
    int length;
    Program program;
} Compiler;

Phase term_phase(const Term *term) {
    if (term->varies & VARIES_BY_TOTAL)
        return PHASE_FINISH;
    if (term->varies & VARIES_BY_CELL)
        return term->varies & VARIES_BY_PIXEL ? PHASE_CELL : PHASE_TABLE;
    return PHASE_SETUP;
}

static void count_uses(Compiler *compiler) {
    const Formula *formula = compiler->formula;
    compiler->uses[formula->terms.root]++;
    for (int i = 0; i < formula->state_count; i++) {
        compiler->uses[formula->states[i].first]++;
        compiler->uses[formula->states[i].next]++;
    }
    for (int t = formula->terms.count - 1; t > 0; t--)
        for (int i = 0; i < MAX_OPERATION_ARGS && compiler->uses[t] > 0; i++)
            compiler->uses[compiler->terms[t].args[i]]++;
}

/* Whether `reader` alone reads the term at `position`, `times` over, which then needs no pass of its own. */
static bool can_absorb(const Compiler *compiler, const Term *reader, int position, Operation operation,
                       int times) {
    const Term *term = &compiler->terms[position];
    return term_is(term, operation) && compiler->uses[position] == times &&
           term_phase(term) == term_phase(reader) && term_phase(term) != PHASE_TABLE;
}

/* `reader` becomes `fused`, of the first two arguments of the term at `position`, and of `c`. */
static void absorb(Compiler *compiler, Term *reader, int position, Operation fused, int c) {
    const int *args = compiler->terms[position].args;
    *reader = (Term){TERM_OPERATION, fused, {args[0], args[1], c}, reader->varies};
    compiler->uses[position] = 0;
}

/* The Gaussian of a difference is the usual weight of a neighbour. */
static void fuse_bell(Compiler *compiler, Term *term) {
    int exponent = term->args[0];
    if (!term_is(term, OP_EXP))
        return;
    if (!can_absorb(compiler, term, exponent, OP_MULTIPLY, 1) &&
        !can_absorb(compiler, term, exponent, OP_MULTIPLY_ADD, 1))
        return;
    const int *args = compiler->terms[exponent].args;
    const Term *factor = &compiler->terms[args[1]];
    if (factor->kind != TERM_CONSTANT || !can_absorb(compiler, term, args[0], OP_SQUARED_DIFFERENCE, 1))
        return;
    compiler->tables[term - compiler->terms] =
        graph_copy(compiler->graph, &(float){(float)factor->value}, sizeof(float));
    compiler->uses[exponent] = 0;
    absorb(compiler, term, args[0], OP_BELL, args[2]);
}

/* Its arguments have had their turn, so a fusion can build on theirs. */
static void fuse(Compiler *compiler, Term *term) {
    const int *args = term->args;
    for (int side = 0; side < 2; side++)
        if (term_is(term, OP_ADD) && can_absorb(compiler, term, args[side], OP_MULTIPLY, 1))
            absorb(compiler, term, args[side], OP_MULTIPLY_ADD, args[!side]);
    if (term_is(term, OP_MULTIPLY) && args[0] == args[1] &&
        can_absorb(compiler, term, args[0], OP_SUBTRACT, 2))
        absorb(compiler, term, args[0], OP_SQUARED_DIFFERENCE, 0);
    fuse_bell(compiler, term);
    if (term_is(term, OP_EXP) && can_absorb(compiler, term, args[0], OP_MULTIPLY_ADD, 1))
        absorb(compiler, term, args[0], OP_EXP_OF_MULTIPLY_ADD, compiler->terms[args[0]].args[2]);
}

static int add_row(Compiler *compiler, RowKind kind, const Term *term) {
    Program *program = &compiler->program;
    Row *row = &program->rows[program->row_count];
    *row = (Row){kind, term};
    if (kind == ROW_REGISTER || kind == ROW_X)
        program->register_count++;
    if (kind == ROW_TABLED)
        program->tabled[program->tabled_count++] = program->row_count;
    if (kind == ROW_CONSTANT) {
        row->constant = graph_alloc(compiler->graph, ROW_BLOCK, sizeof(float));
        formula_loops()->fill(row->constant, (float)term->value);
    }
    return program->row_count++;
}

static int leaf_row(Compiler *compiler, const Term *term) {
    if (term_phase(term) == PHASE_TABLE)
        return add_row(compiler, ROW_TABLED, term);
    if (term->kind == TERM_STATE || term->kind == TERM_TOTAL)
        return FIRST_STATE_ROW + term->index;
    if (term->kind != TERM_VARIABLE)
        return add_row(compiler, term->kind == TERM_TAP ? ROW_TAP : ROW_CONSTANT, term);
    if (term->index == VARIABLE_V)
        return SAMPLE_ROW;
    return add_row(compiler, term->index == VARIABLE_X ? ROW_X : ROW_COORDINATE, term);
}

/* A register from an earlier phase is never released, since the next cell reads it again. */
static int consume(Compiler *compiler, int position, Phase phase) {
    const Term *term = &compiler->terms[position];
    if (compiler->row_of[position] < 0) {
        /* An operation has its row from being emitted, unless it is computed beforehand. */
        assert(term->kind != TERM_OPERATION || term_phase(term) == PHASE_TABLE);
        compiler->row_of[position] = leaf_row(compiler, term);
    }
    if (--compiler->uses[position] == 0 && term->kind == TERM_OPERATION && term_phase(term) == phase)
        compiler->spare[compiler->spare_count++] = compiler->row_of[position];
    return compiler->row_of[position];
}

/* Its operands are rows. */
static void add_instruction(Compiler *compiler, Phase phase, Instruction instruction) {
    Program *program = &compiler->program;
    for (int i = 0; i < MAX_OPERATION_ARGS; i++) {
        RowKind kind = program->rows[instruction.in[i]].kind;
        instruction.step[i] =
            kind == ROW_CONSTANT || kind == ROW_COORDINATE || kind == ROW_TABLED ? 0 : ROW_BLOCK;
    }
    program->cost[phase] += operation_cost(instruction.operation) + 1; /* and the trip through memory */
    program->code[compiler->length++] = instruction;
}

/* With `out` below 0, any free register takes the result. Returns the row that does. */
static int emit(Compiler *compiler, Phase phase, Operation operation, const int *args, const float *table,
                int out) {
    Instruction instruction = {operation, .table = table};
    for (int i = 0; i < MAX_OPERATION_ARGS; i++)
        instruction.in[i] = consume(compiler, args[i], phase);
    /* The arguments were released first, since an instruction may write over one of its own. */
    if (out < 0 && compiler->spare_count > 0)
        out = compiler->spare[--compiler->spare_count];
    else if (out < 0)
        out = add_row(compiler, ROW_REGISTER, NULL);
    instruction.out = out;
    add_instruction(compiler, phase, instruction);
    if (operation == OP_BELL)
        add_instruction(compiler, phase, (Instruction){OP_POWER_OF_TWO, out, {out, out, out}});
    return out;
}

/* A mean that is weighted by a bell ends each cell with three instructions: the weight, and its addition to
 * two states. They become one, which never stores the weight. */
static void fuse_weighted_mean(Compiler *compiler) {
    Program *program = &compiler->program;
    if (compiler->length - program->starts[PHASE_CELL] < 3)
        return;
    const Instruction *last = program->code + compiler->length - 3;
    Instruction power = last[0], sum = last[1], total = last[2];
    if (power.operation != OP_POWER_OF_TWO || sum.operation != OP_MULTIPLY_ADD || total.operation != OP_ADD)
        return;
    int weight = power.out, value = sum.in[0] == weight ? sum.in[1] : sum.in[0];
    bool adds_product = (sum.in[0] == weight) != (sum.in[1] == weight) && sum.in[2] == sum.out;
    bool adds_weight = (total.in[0] == weight && total.in[1] == total.out) ||
                       (total.in[1] == weight && total.in[0] == total.out);
    bool is_temporary = weight >= FIRST_STATE_ROW + compiler->formula->state_count;
    if (!adds_product || !adds_weight || !is_temporary || sum.out == weight || total.out == weight)
        return;
    for (int i = 0; i < 3; i++)
        program->cost[PHASE_CELL] -= operation_cost(last[i].operation) + 1;
    compiler->length -= 3;
    add_instruction(compiler, PHASE_CELL,
                    (Instruction){OP_WEIGH_BY_POWER, sum.out, {weight, value, total.out}});
}

/* The row that a term ends up in anyway, or -1. */
static int final_row(const Compiler *compiler, int position, Phase phase) {
    const Formula *formula = compiler->formula;
    if (compiler->uses[position] != 1)
        return -1;
    for (int i = 0; i < formula->state_count; i++)
        if (position == formula->states[i].next && phase == PHASE_CELL)
            return FIRST_STATE_ROW + i;
    return position == formula->terms.root ? OUTPUT_ROW : -1;
}

static void emit_copy(Compiler *compiler, Phase phase, int position, int out) {
    compiler->uses[position]++; /* so that its register stays its own */
    if (compiler->row_of[position] != out)
        emit(compiler, phase, OP_COPY, (const int[MAX_OPERATION_ARGS]){position}, NULL, out);
}

static void emit_phase(Compiler *compiler, Phase phase) {
    const Formula *formula = compiler->formula;
    for (int t = 0; t < formula->terms.count; t++) {
        const Term *term = &compiler->terms[t];
        if (term->kind != TERM_OPERATION || compiler->uses[t] == 0 || term_phase(term) != phase)
            continue;
        compiler->row_of[t] = emit(compiler, phase, term->index, term->args, compiler->tables[t],
                                   final_row(compiler, t, phase));
    }
    /* A phase ends with its results in their rows: the output, or the states' first or next values. */
    if (phase == PHASE_FINISH) {
        emit_copy(compiler, phase, formula->terms.root, OUTPUT_ROW);
    } else {
        for (int i = 0; i < formula->state_count; i++) {
            const State *state = &formula->states[i];
            emit_copy(compiler, phase, phase == PHASE_SETUP ? state->first : state->next,
                      FIRST_STATE_ROW + i);
        }
    }
    if (phase == PHASE_CELL)
        fuse_weighted_mean(compiler);
    compiler->program.starts[phase + 1] = compiler->length;
}

Program program_compile(Graph *graph, Formula *formula) {
    const float **tables = tabulate_functions(graph, formula);
    int count = formula->terms.count;
    Compiler compiler = {
        graph,
        formula,
        formula->terms.terms,
        tables,
        .uses = graph_alloc(graph, count, sizeof(int)),
        .row_of = graph_alloc(graph, count, sizeof(int)),
        .spare = graph_alloc(graph, count, sizeof(int)),
        .program = {.code = graph_alloc(graph, count + 2 * MAX_STATES + 1, sizeof(Instruction)),
                    .rows = graph_alloc(graph, count + FIRST_STATE_ROW + MAX_STATES, sizeof(Row)),
                    .tabled = graph_alloc(graph, count, sizeof(int))},
    };
    for (int row = 0; row < FIRST_STATE_ROW + formula->state_count; row++)
        add_row(&compiler, row < FIRST_STATE_ROW ? ROW_BORROWED : ROW_REGISTER, NULL);
    count_uses(&compiler);
    for (int t = 0; t < count; t++) {
        compiler.row_of[t] = -1;
        if (compiler.uses[t] > 0)
            fuse(&compiler, &compiler.terms[t]);
    }
    for (Phase phase = PHASE_SETUP; phase < PHASE_TABLE; phase++)
        emit_phase(&compiler, phase);
    assert(compiler.length <= count + 2 * MAX_STATES + 1);
    assert(compiler.program.row_count <= count + FIRST_STATE_ROW + MAX_STATES);
    return compiler.program;
}
