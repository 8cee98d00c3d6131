#include "run/boxes.h"

#include <math.h>

#include "engine/halving.h"
#include "nodes/chunks.h"
#include "run/shares.h"

enum {
    USUAL_PLAN_BYTES = 384 << 20, /* what a plan should stay within, if that wastes little */
    PLAN_BYTES_A_THREAD = 96 << 20,
    COPIES_OF_A_SLAB = 3, /* a first guess of a plan's memory, before one is made */
};
/* How many times over the work may be done for the sake of memory. Most of it is decoding the chunks round a
 * box. */
static const double most_waste = 3;
/* More samples would make the list of a plan's tasks large. */
static const double most_box_samples = 0x1p33;

/* Boxes here count cells of the grid of chunks. */
typedef struct {
    const BoxJob *job;
    Graph *graph;
    int cell[BOX_AXES]; /* its sides, in the sink's own samples */
    ImageBox cells;     /* that are to be made */
    int sides[BOX_AXES];
    BoxCut cut;
    const Plan *plan;
    bool is_whole;
} Cutter;

static ImageBox in_samples(const Cutter *cutter, ImageBox cells) {
    return box_in_cells(cells, cutter->cell, box_of_shape(cutter->job->sink->shape));
}

static BoxSurvey survey(const Cutter *cutter, ImageBox cells) {
    ImageBox box = in_samples(cutter, cells);
    return box_survey(cutter->graph, &box, cutter->job->build->input_chunks);
}

/* The grid of boxes starts at the corner of the cells. */
static ImageBox grid_of(const Cutter *cutter, const int sides[BOX_AXES]) {
    ImageBox grid;
    for (int axis = 0; axis < BOX_AXES; axis++)
        grid.along[axis] = (Range){0, ceil_div(range_length(cutter->cells.along[axis]), sides[axis])};
    return grid;
}

static ImageBox box_at(const Cutter *cutter, const int sides[BOX_AXES], BoxIndex index) {
    ImageBox box = cutter->cells;
    for (int axis = 0; axis < BOX_AXES; axis++) {
        int start = box.along[axis].start + index.along[axis] * sides[axis];
        box.along[axis] = range_overlap((Range){start, start + sides[axis]}, box.along[axis]);
    }
    return box;
}

/* One of full size, with a halo on as many sides as any has. */
static ImageBox typical_box(const Cutter *cutter, const int sides[BOX_AXES]) {
    ImageBox grid = grid_of(cutter, sides);
    BoxIndex middle;
    for (int axis = 0; axis < BOX_AXES; axis++)
        middle.along[axis] = (grid.along[axis].end - 1) / 2;
    return box_at(cutter, sides, middle);
}

static double work_with(const Cutter *cutter, const int sides[BOX_AXES]) {
    ImageBox box = typical_box(cutter, sides);
    return survey(cutter, box).work * box_volume(cutter->cells) / box_volume(box);
}

static double work_with_side(void *context, int axis, int side) {
    const Cutter *cutter = context;
    int sides[BOX_AXES];
    for (int i = 0; i < BOX_AXES; i++)
        sides[i] = i == axis ? side : cutter->sides[i];
    return work_with(cutter, sides);
}

/* A box streams through its slices and time points, so only a cut along x or y saves memory. */
static bool halve(Cutter *cutter, bool for_memory, double most_work) {
    static const int units[BOX_AXES] = {1, 1, 1, 1, 1};
    Halving halving = {for_memory ? AXIS_Y + 1 : BOX_AXES, cutter->sides, units, work_with_side, cutter};
    return halve_cheapest(&halving, AXIS_X, most_work) >= 0;
}

/* SIZE_MAX for a plan that passes the limit. */
static size_t planned_memory(const Cutter *cutter) {
    Graph *graph = cutter->graph;
    Error *outer = graph->error, trial = {0};
    Arena before = graph->arena;
    ImageBox box = in_samples(cutter, typical_box(cutter, cutter->sides));
    graph->error = &trial;
    const Plan *plan = plan_make_box(graph, cutter->job->threads, &box);
    size_t memory = plan ? plan_memory(plan) : SIZE_MAX;
    graph->error = outer;
    arena_rewind(&graph->arena, before);
    if (plan || trial.kind == ERROR_OVER_LIMIT)
        return memory;
    fail_like(outer, &trial);
    graph_abort(graph);
}

static double box_samples(const Cutter *cutter) {
    return box_volume(in_samples(cutter, typical_box(cutter, cutter->sides))) *
           cutter->job->layout->chunk[AXIS_Z];
}

static void cut_for_memory(Cutter *cutter, double most_work) {
    size_t target = size_max(USUAL_PLAN_BYTES, (size_t)cutter->job->threads * PLAN_BYTES_A_THREAD);
    target = size_min(target, cutter->graph->limits.memory);
    /* Planning all of a huge image would itself take long, so the first cuts go by a guess. */
    while (COPIES_OF_A_SLAB * survey(cutter, typical_box(cutter, cutter->sides)).page_bytes > (double)target)
        if (!halve(cutter, true, most_work))
            break;
    while (box_samples(cutter) > most_box_samples)
        if (!halve(cutter, false, most_work))
            break;
    /* Past the limit, any amount of work is better than a refusal. */
    for (size_t memory; (memory = planned_memory(cutter)) > target;)
        if (!halve(cutter, true, memory == SIZE_MAX ? INFINITY : most_work)) {
            cutter->cut.is_held_whole = cutter->sides[AXIS_X] > 1 || cutter->sides[AXIS_Y] > 1;
            return;
        }
}

static void choose_sides(Cutter *cutter) {
    for (int axis = 0; axis < BOX_AXES; axis++)
        cutter->sides[axis] = range_length(cutter->cells.along[axis]);
    BoxSurvey whole = survey(cutter, cutter->cells);
    if (!whole.reads_a_stream)
        cut_for_memory(cutter, most_waste * whole.work);
}

static Moment changed_at(const Cutter *cutter, ImageBox cells) {
    const Build *build = cutter->job->build;
    Moment others = cutter->job->others_changed_at;
    if (!build->input_chunks)
        return others;
    ImageBox reach =
        build->looked_at_samples ? box_of_shape(build->input_chunks->shape) : survey(cutter, cells).reach;
    return box_volume(reach) > 0 ? moment_later(others, chunk_source_changed_at(build->input_chunks, reach))
                                 : others;
}

static void find_write_times(const Cutter *cutter, ImageBox cells, Moment *oldest, Moment *newest) {
    *oldest = INT64_MAX;
    *newest = LONG_AGO;
    BoxIndex at = box_first(cells);
    do {
        Moment own = store_written_at(cutter->job->writer, at);
        *oldest = own < *oldest ? own : *oldest;
        *newest = moment_later(*newest, own);
    } while (box_advance(cells, &at));
}

/* The smallest box round those cells whose chunks are missing, or older than something that they are made
 * from. A box is judged as a whole where it can be, and otherwise by its halves. So mending one chunk of the
 * input costs only the chunks that it reaches. */
static ImageBox stale_cells(const Cutter *cutter, ImageBox cells) {
    Moment oldest, newest;
    find_write_times(cutter, cells, &oldest, &newest);
    if (newest == LONG_AGO || newest < cutter->job->others_changed_at)
        return cells;
    if (oldest != LONG_AGO && oldest >= changed_at(cutter, cells))
        return (ImageBox){0};
    if (box_volume(cells) == 1)
        return cells;
    ImageBox first = share_of(cells, cutter->cell, 0, 2), second = share_of(cells, cutter->cell, 1, 2);
    return box_hull(stale_cells(cutter, first), stale_cells(cutter, second));
}

static const Plan *plan_cells(const Cutter *cutter, ImageBox cells) {
    ImageBox box = in_samples(cutter, cells);
    const Plan *plan =
        plan_make_box(cutter->graph, cutter->job->threads, graph_copy(cutter->graph, &box, sizeof box));
    if (!plan)
        graph_abort(cutter->graph);
    return plan;
}

static void make_cells(Cutter *cutter) {
    const BoxJob *job = cutter->job;
    choose_sides(cutter);
    ImageBox grid = grid_of(cutter, cutter->sides);
    BoxIndex at = box_first(grid);
    double done = 0;
    do {
        ImageBox cells = box_at(cutter, cutter->sides, at);
        double from = done;
        done += box_volume(cells) / box_volume(cutter->cells);
        if (job->resumes)
            cells = stale_cells(cutter, cells);
        Arena before = cutter->graph->arena;
        if (box_volume(cells) > 0 && !job->run(job->context, plan_cells(cutter, cells), from, done))
            graph_abort(cutter->graph);
        arena_rewind(&cutter->graph->arena, before);
    } while (box_advance(grid, &at));
}

static ImageBox all_cells(const Cutter *cutter) {
    return box_of_cells(box_of_shape(cutter->job->sink->shape), cutter->cell);
}

static bool has_every_chunk(const Cutter *cutter) {
    ImageBox cells = all_cells(cutter);
    BoxIndex at = box_first(cells);
    do
        if (store_written_at(cutter->job->writer, at) == LONG_AGO)
            return false;
    while (box_advance(cells, &at));
    if (box_volume(stale_cells(cutter, cells)) == 0)
        return true;
    build_warn(
        cutter->job->build,
        "it has changed since some chunks were made, so the store is not done until their shards run again");
    return false;
}

static void run_share(void *context) {
    Cutter *cutter = context;
    const BoxJob *job = cutter->job;
    Error *error = cutter->graph->error;
    if (box_volume(cutter->cells) > 0) {
        if (!store_start(job->writer, error))
            graph_abort(cutter->graph);
        make_cells(cutter);
    }
    cutter->is_whole = job->shard_count == 0;
    if (job->shard_count > 0 && !store_take_alone(job->writer, &cutter->is_whole, error))
        graph_abort(cutter->graph);
    if (job->shard_count > 0 && cutter->is_whole)
        cutter->is_whole = has_every_chunk(cutter);
}

static void explain_share(void *context) {
    Cutter *cutter = context;
    BoxCut *cut = &cutter->cut;
    bool is_empty = box_volume(cutter->cells) == 0;
    if (is_empty)
        cutter->cells = box_of_index((BoxIndex){0});
    choose_sides(cutter);
    ImageBox typical = typical_box(cutter, cutter->sides);
    const int *chunk = cutter->job->layout->chunk;
    ImageBox samples = box_in_cells(typical, (int[]){chunk[AXIS_X], chunk[AXIS_Y], chunk[AXIS_Z], 1, 1},
                                    box_of_shape(cutter->job->sink->inputs->node->shape));
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        cut->size[axis] = range_length(samples.along[axis]);
    if (!is_empty) {
        cut->count = box_volume(grid_of(cutter, cutter->sides));
        cut->work_share = work_with(cutter, cutter->sides) / survey(cutter, all_cells(cutter)).work;
    }
    cutter->plan = plan_cells(cutter, typical);
}

static bool with_cutter(Cutter *cutter, const BoxJob *job, void (*use)(void *cutter)) {
    const int *chunk = job->layout->chunk;
    *cutter = (Cutter){job, &job->build->graph, {chunk[AXIS_X], chunk[AXIS_Y], 1, 1, 1}};
    int thickness[BOX_AXES] = {chunk[AXIS_X], chunk[AXIS_Y], chunk[AXIS_Z], MAX_SIDE, MAX_SIDE};
    cutter->cells = share_of(all_cells(cutter), thickness, job->shard, int_max(job->shard_count, 1));
    return graph_hand_over(cutter->graph) && graph_try(cutter->graph, use, cutter);
}

const Plan *boxes_explain(const BoxJob *job, BoxCut *cut) {
    Cutter cutter;
    bool is_planned = with_cutter(&cutter, job, explain_share);
    *cut = cutter.cut;
    return is_planned ? cutter.plan : NULL;
}

bool boxes_run(const BoxJob *job, bool *is_whole) {
    Cutter cutter;
    bool is_done = with_cutter(&cutter, job, run_share);
    *is_whole = cutter.is_whole;
    return is_done;
}
