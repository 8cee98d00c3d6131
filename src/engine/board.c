#include "engine/board.h"

#include <assert.h>
#include <stdlib.h>

bool board_open(Board *board, const Plan *plan, bool is_alone) {
    *board = (Board){.plan = plan,
                     .states = calloc((size_t)plan->task_count + 1, sizeof(TaskState)),
                     .bands = calloc((size_t)plan->task_count + 1, sizeof(char *))};
    return buffers_open(&board->buffers, plan, is_alone) && board->states && board->bands;
}

static void free_held(Board *board, int index) {
    const Group *group = board->plan->tasks[index].group;
    Buffer *held = band_held(group, board->bands[index]);
    ViewedBand *viewed = band_viewed(group, board->bands[index]);
    if (held)
        free(held->data);
    if (viewed) {
        reader_end_view(group->root->reader, viewed->view);
        free(viewed->read);
    }
}

void board_close(Board *board) {
    /* Only a failure leaves bands alive. */
    if (board->bands && board->oldest < board->plan->task_count)
        for (int i = 0; i < board->plan->task_count; i++)
            free_held(board, i);
    buffers_close(&board->buffers);
    free(board->bands);
    free(board->states);
}

static bool is_done(const Board *board, int index) {
    return board->states[index].parts_done == board->plan->tasks[index].group->parts;
}

static PoolState *pool_of(const Board *board, int index) {
    return &board->buffers.pools[board->plan->tasks[index].group->pool];
}

static void take_band(Board *board, int index) {
    const Group *group = board->plan->tasks[index].group;
    board->bands[index] = buffers_take(&board->buffers, board->plan, group->pool);
    Buffer *held = band_held(group, board->bands[index]);
    if (held)
        *held = (Buffer){0};
    ViewedBand *viewed = band_viewed(group, board->bands[index]);
    if (viewed)
        *viewed = (ViewedBand){0};
    if (index != board->oldest) {
        board->states[index].ahead = true;
        pool_of(board, index)->ahead++;
        assert(pool_of(board, index)->ahead <= board->plan->pools[group->pool].spare);
    }
}

int board_begin_part(Board *board, int index) {
    const Task *task = &board->plan->tasks[index];
    TaskState *state = &board->states[index];
    assert(index >= board->oldest && state->parts_begun < task->group->parts);
    for (int k = 0; k < task->input_count; k++)
        assert(is_done(board, task_need(board->plan, task, k)));
    if (state->parts_begun == 0 && task_makes_band(task))
        take_band(board, index);
    return state->parts_begun++;
}

static void stop_counting_ahead(Board *board, int index) {
    if (board->states[index].ahead)
        pool_of(board, index)->ahead--;
    board->states[index].ahead = false;
}

static void release_band(Board *board, int index) {
    assert(board->bands[index]);
    stop_counting_ahead(board, index);
    free_held(board, index);
    buffers_give(&board->buffers, board->plan, board->plan->tasks[index].group->pool, board->bands[index]);
    board->bands[index] = NULL;
}

/* Once the order has reached a task, its band would be alive even if all had run in order. So from then on it
 * counts among the needed buffers, and frees a spare one. */
static void advance_oldest(Board *board) {
    int count = board->plan->task_count;
    while (board->oldest < count && is_done(board, board->oldest)) {
        board->oldest++;
        if (board->oldest < count)
            stop_counting_ahead(board, board->oldest);
    }
}

bool board_end_part(Board *board, int index) {
    const Plan *plan = board->plan;
    const Task *task = &plan->tasks[index];
    assert(board->states[index].parts_done < board->states[index].parts_begun);
    board->states[index].parts_done++;
    if (!is_done(board, index))
        return false;
    for (int k = 0; k < task->input_count; k++) {
        int input = task_need(plan, task, k);
        if (++board->states[input].uses_done == plan->tasks[input].uses)
            release_band(board, input);
    }
    if (task->uses == 0 && task_makes_band(task))
        release_band(board, index);
    advance_oldest(board);
    return true;
}
