#include "nodes/formula/interpret.h"

#include <string.h>

#include "base/sizes.h"

/* How many terms a sum takes in floats before it moves on to doubles. */
enum { CELLS_PER_CARRY = 64 };

/* One tile's work. */
typedef struct {
    const FormulaParams *params;
    const Tile *in;
    float **rows;
    double *totals;
    float *lines;
    int channel, x, y, count; /* the chunk, within the tile */
} Work;

size_t formula_row_floats(const FormulaParams *params, RowKind kind) {
    if (kind == ROW_REGISTER || kind == ROW_X)
        return params->chunk;
    return kind == ROW_PLACE || kind == ROW_TABLED ? ROW_BLOCK : 0;
}

static size_t total_bytes(const FormulaParams *params) {
    return (size_t)params->formula.state_count * params->chunk * sizeof(double);
}

size_t formula_scratch_size(const Node *node, int width, int height) {
    (void)width, (void)height;
    const FormulaParams *params = node->params;
    size_t floats = (size_t)params->line_count * params->line_pitch + params->register_floats;
    return total_bytes(params) + floats * sizeof(float) + params->program.row_count * sizeof(float *);
}

static Work lay_out(const FormulaParams *params, const Tile *in, void *scratch) {
    Work work = {params, in, .totals = scratch, .lines = (float *)((char *)scratch + total_bytes(params))};
    const Program *program = &params->program;
    float *unused = work.lines + (size_t)params->line_count * params->line_pitch;
    work.rows = (float **)(unused + params->register_floats);
    for (int i = 0; i < program->row_count; i++) {
        work.rows[i] = program->rows[i].kind == ROW_CONSTANT ? program->rows[i].constant : unused;
        unused += formula_row_floats(params, program->rows[i].kind);
    }
    return work;
}

static void run_phase(const Work *work, Phase phase) {
    const Program *program = &work->params->program;
    int first = program->starts[phase];
    work->params->loops->run(program->code + first, program->starts[phase + 1] - first, work->rows,
                             work->count);
}

static float *tap_row(const Work *work, const Tap *tap) {
    const Tile *tile = &work->in[tap->input];
    int channel = tap->channel != OWN_CHANNEL ? tap->channel : tile->channels == 1 ? 0 : work->channel;
    return (float *)tile_rows(tile, tap->at[AXIS_Z], channel)[work->y + tap->at[AXIS_Y]] + work->x +
           tap->at[AXIS_X];
}

static int input_position(const FormulaParams *params, Axis axis, int position) {
    return params->origin[axis] + position * params->stride[axis];
}

static void load_rows(const Work *work, const Tile *out) {
    const FormulaParams *params = work->params;
    work->rows[OUTPUT_ROW] = (float *)tile_rows(out, 0, work->channel)[work->y] + work->x;
    for (int i = FIRST_STATE_ROW; i < params->program.row_count; i++) {
        const Row *row = &params->program.rows[i];
        if (row->kind == ROW_TAP) {
            work->rows[i] = tap_row(work, &params->formula.taps[row->term->index]);
        } else if (row->kind == ROW_X) {
            params->loops->ramp(work->rows[i], input_position(params, AXIS_X, out->x + work->x),
                                params->stride[AXIS_X], round_up(work->count, ROW_BLOCK));
        } else if (row->kind == ROW_PLACE && work->x == 0) {
            int place = row->term->index == VARIABLE_Y   ? input_position(params, AXIS_Y, out->y + work->y)
                        : row->term->index == VARIABLE_Z ? input_position(params, AXIS_Z, out->z)
                                                         : work->channel;
            params->loops->fill(work->rows[i], (float)place);
        }
    }
}

static float *window_row(const Work *work, const WindowCell *cell) {
    const FormulaParams *params = work->params;
    int stride = params->stride[AXIS_X];
    float *row = tile_rows(work->in, cell->z, work->channel)[work->y * params->stride[AXIS_Y] + cell->y];
    row += (size_t)work->x * stride;
    for (int line = 0; line < params->line_count; line++) {
        float *dealt = work->lines + (size_t)line * params->line_pitch;
        int length = work->count + (params->window_width - 1 - line) / stride;
        for (int i = 0; i < length; i++)
            dealt[i] = row[(size_t)i * stride + line];
    }
    return params->line_count ? work->lines : row;
}

static void carry_sums(const Work *work, bool last) {
    const FormulaParams *params = work->params;
    for (int i = 0; i < params->formula.state_count; i++)
        if (params->formula.states[i].is_sum)
            params->loops->carry(work->totals + i * params->chunk, work->rows[FIRST_STATE_ROW + i], last,
                                 work->count);
}

static void fold_cells(const Work *work) {
    const FormulaParams *params = work->params;
    const Program *program = &params->program;
    const float *tabled = params->table;
    bool carries = params->cell_count > CELLS_PER_CARRY;
    if (carries)
        memset(work->totals, 0, total_bytes(params));
    float *row = NULL;
    for (size_t n = 0; n < params->cell_count; n++) {
        const WindowCell *cell = &params->cells[n];
        if (n == 0 || cell->y != cell[-1].y || cell->z != cell[-1].z)
            row = window_row(work, cell);
        if (n > 0 && n % CELLS_PER_CARRY == 0)
            carry_sums(work, false);
        work->rows[SAMPLE_ROW] = row + cell->start;
        for (int i = 0; i < program->tabled_count; i++)
            params->loops->fill(work->rows[program->tabled[i]], *tabled++);
        run_phase(work, PHASE_CELL);
    }
    if (carries)
        carry_sums(work, true);
}

void formula_tile(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const FormulaParams *params = node->params;
    Work work = lay_out(params, in, scratch);
    for (work.channel = 0; work.channel < out->channels; work.channel++)
        for (work.y = 0; work.y < out->height; work.y++)
            for (work.x = 0; work.x < out->width; work.x += params->chunk) {
                work.count = int_min(params->chunk, out->width - work.x);
                load_rows(&work, out);
                run_phase(&work, PHASE_SETUP);
                fold_cells(&work);
                run_phase(&work, PHASE_FINISH);
            }
}
