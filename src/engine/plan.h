/* The engine's own view of a graph.
 *
 * Nodes are fused into groups. A group makes its root's image a band of rows at a time, tile by tile, and
 * only roots are ever stored. Making one band is a task. All tasks are put in one order that needs little
 * memory, and workers go through that order, running a bounded way ahead of the oldest unfinished task.
 *
 * From small to large: a tile is what passes through a group's steps at once, and is sized for the cache. A
 * part is whole tiles, and is what one worker takes. A band is whole parts, and spans the group's extent,
 * which is the whole image unless the plan is for a box. Bands lie on the image's own grid of rows even then,
 * and are cut off at the extent. */
#pragma once

#include <assert.h>

#include "base/box.h"
#include "engine/engine.h"
#include "engine/range.h"

typedef struct Group Group;

enum { NONE = -1, MOST_OVERHANG = 256 /* columns that a margin holds */ };

/* How one input reaches its node. */
typedef struct {
    const Group *store;       /* the group whose root it is, or NULL if it is made in the same tile */
    int step;                 /* otherwise, the step that makes it */
    int width, height, depth; /* the most that a tile needs */
    int overhang;             /* the most columns that it needs beyond either side of the image */
    bool pads_in_place;       /* those columns fit in the margins of the step's buffer */
    bool padded;              /* the stored rows carry them already */
    bool copies_for_edges;    /* neither holds, so rows are copied just to give them those columns */
    /* Offsets in a worker's workspace. */
    size_t rows_at, columns_at, constant_at, copy_at;
    size_t copy_stride;
} Feed;

/* One node of a group, and where its memory lies in a worker's workspace. */
typedef struct {
    const Node *node;
    Feed *feeds;
    int last_use;      /* the last step that reads it */
    int width, height; /* the most that a tile needs */
    bool is_skipped;   /* it only crops stored rows, so its readers are given those */
    size_t buffer_at, buffer_bytes, stride, margin; /* unused by the root, which writes to its band */
    size_t rows_at, tiles_at, scratch_at;
} Step;

struct Group {
    const Node *root;
    Step *steps; /* each after its inputs; the root is last */
    int step_count;
    int tile_width, tile_height;
    ImageBox extent; /* of the root's image: all that the plan needs */
    int left;        /* the column at which the grid of tiles starts */
    int band_rows;
    Range bands, pages;                 /* that the extent lies within */
    int part_width, part_height, parts; /* workers may share a band by its parts */
    double part_work; /* in Node.cost's units for one sample; infinite if that is not known */
    /* When all that read beyond the image's sides agree on the edge, each stored row carries it. */
    int overhang; /* columns on each side */
    Edge edge;
    size_t margin; /* bytes before a row's first column */
    size_t stride, band_bytes, workspace_bytes;
    size_t held_bytes; /* what a band is planned to hold outside its buffer */
    bool is_viewed;    /* a source whose bands are each a ViewedBand */
    bool writes_rows;  /* a sink whose one task for a band appends the rows that its store holds */
    int pool;
    int *tasks; /* by page and band; NONE if nothing needs it */
    int task_count;
    int streams;           /* of a sequential source: how many of its pages may be read at once */
    const bool *rows_used; /* of a source, if only some are */
};

/* A task goes by its index in Plan.tasks, which is larger than that of any task that it needs. */
typedef struct {
    const Group *group;
    int page, band;
    bool appends; /* a sink's last task for a band, which has no buffer of its own */
    bool unpacks; /* a source's first task for a band, which has none either: see reader_unpack() */
    int first_input, input_count; /* in Plan.task_inputs: the tasks whose bands it reads */
    int after, also_after;        /* tasks that must merely be done first, or NONE */
    int uses;                     /* how often it is listed as another's input */
} Task;

/* A source's band that is not copied out of its file. If the file will not have that, it is read after all.
 */
typedef struct {
    Blob view;
    char *read; /* from malloc() */
} ViewedBand;

/* Band buffers of one size. */
typedef struct {
    size_t bytes, held_bytes;
    int needed; /* at once, when tasks run in order */
    int spare;  /* for tasks that run ahead */
} Pool;

struct Plan {
    Graph *graph;
    const ImageBox *box; /* of its one sink, or NULL for all of every sink */
    Group **group_of;    /* by node; NULL if no sink needs it */
    Group **groups;      /* each after those it reads */
    int group_count;
    Task *tasks;
    int task_count;
    int *task_inputs;
    Pool *pools;
    int pool_count;
    int threads;
    size_t workspace_bytes, memory, memory_alone;
};

/* The passes of planning, in order. */
void plan_fuse(Plan *plan);
void plan_extents(Plan *plan);
void plan_bands(const Plan *plan, Group *group);
void plan_order(Plan *plan);
void plan_budget(Plan *plan);
void plan_link_reads(Plan *plan);

BoxSurvey plan_survey(const Plan *plan, const Node *source); /* after plan_extents() */

/* Chooses the sizes of a computed group's tiles, parts and bands. */
void group_choose_tiles(Graph *graph, Group *group);
/* Sets every offset in the workspace for the group's tile size. */
void group_lay_out(Graph *graph, Group *group);
/* For `root`, a region of the root's image, the region that each step must make. */
void group_regions(const Group *group, Region root, Region *regions);
/* Bytes from row to row: room for whole blocks, and an odd number of cache lines against set conflicts. */
/* Whether a tile that is that wide may be made in three, so that only its narrow sides read beyond the image.
 */
bool sides_can_be_made_apart(const Node *node, int width);
/* Whether `node` may read `input` from a file's own rows, which lie `stride` bytes apart. */
bool input_suits_view(const Node *node, const Input *input, size_t stride);
size_t padded_stride(int width, SampleType type, size_t margins);

static inline int *group_task_slot(const Group *group, int page, int band) {
    assert(group->pages.start <= page && page < group->pages.end);
    assert(group->bands.start <= band && band < group->bands.end);
    return &group->tasks[(size_t)(page - group->pages.start) * range_length(group->bands) + band -
                         group->bands.start];
}

static inline int group_task(const Group *group, int page, int band) {
    return *group_task_slot(group, page, band);
}

static inline Range group_columns(const Group *group) {
    return group->extent.along[AXIS_X];
}

/* How many tiles or parts of `width` lie side by side, and the columns of one of them. */
static inline int group_count_across(const Group *group, int width) {
    return ceil_div(group_columns(group).end - group->left, width);
}

static inline Range group_columns_of(const Group *group, int index, int width) {
    int start = group->left + index * width;
    return range_overlap((Range){start, start + width}, group_columns(group));
}

/* The rows of one tile, part or band of `height`. They count from the image's top. */
static inline Range group_rows_of(const Group *group, int index, int height) {
    return range_overlap((Range){index * height, (index + 1) * height}, group->extent.along[AXIS_Y]);
}

/* The extent's pages, as a box to walk. */
static inline ImageBox group_page_box(const Group *group) {
    ImageBox box = group->extent;
    box.along[AXIS_X] = box.along[AXIS_Y] = (Range){0, 1};
    return box;
}

static inline bool task_makes_band(const Task *task) {
    return !task->appends && !task->unpacks;
}

static inline int task_need_count(const Task *task) {
    return task->input_count + 2;
}

/* The task's inputs, and then the two that it comes after. */
static inline int task_need(const Plan *plan, const Task *task, int k) {
    if (k < task->input_count)
        return plan->task_inputs[task->first_input + k];
    return k == task->input_count ? task->after : task->also_after;
}

static inline bool group_is_sequential(const Group *group) {
    return group->root->reader && group->root->section->sequential;
}

/* Whether a source is decoded into planes, or a sink encoded from them, with no interleaved rows between. */
static inline bool group_codes_planes(const Group *group) {
    const Node *root = group->root;
    bool is_able = root->reader ? root->section->gives_planes : root->layout.takes_planes;
    return is_able && !sample_is_packed(root->shape.type);
}

/* Whether each of its reads waits for an earlier one. */
static inline bool group_is_serial(const Group *group) {
    return group_is_sequential(group) && group->root->section->sharing != SHARED_BY_ALL_WORKERS;
}

/* Whether a source's rows are taken from views. Under a low limit, the work may need the memory that those
 * keep resident. */
static inline bool group_takes_views(const Group *group) {
    enum { LEAST_MEMORY = 256 << 20 };
    return group->root->section->gives_views && group->root->graph->limits.memory >= LEAST_MEMORY;
}

static inline Range group_band(const Group *group, int band) {
    return group_rows_of(group, band, group->band_rows);
}

/* NULL unless the group has no channels. */
static inline Buffer *band_held(const Group *group, char *band) {
    return group->root->shape.channels == 0 ? (Buffer *)band : NULL;
}

/* NULL unless the group is viewed. */
static inline ViewedBand *band_viewed(const Group *group, char *band) {
    return group->is_viewed ? (ViewedBand *)band : NULL;
}

/* Row `y` of the image, at the extent's first column, in the band that holds it. */
static inline char *band_row(const Group *group, char *band, int channel, int y) {
    return band + ((size_t)channel * group->band_rows + y % group->band_rows) * group->stride + group->margin;
}
