/* What a worker does with a task, once the scheduler has given it one. */
#pragma once

#include <assert.h>

#include "engine/plan.h"

typedef struct {
    int number; /* below Plan.threads; no two at work share one */
    char *workspace;
    char *const *bands;    /* by task; NULL unless it is alive */
    double *stage_seconds; /* or NULL */
} Worker;

/* Where a tile of a group is being made. */
typedef struct {
    const Worker *worker;
    const Group *group;
    const Region *regions; /* by step */
    int page;
} TileSite;

void compute_part(const Worker *worker, const Task *task, int part, char *band);
/* What `outputs` of a step read of its input `k`, with edges and type as it declared them. */
Tile gather_input(const TileSite *site, int step, int k, Region outputs);
/* Gives finished `rows` the edge that its group carries, if any. */
void fill_margins(const Group *group, char *band, Range rows);

bool unpack_band(const Task *task, Error *error);
bool read_band(const Worker *worker, const Task *task, char *band, Error *error);
bool encode_band(const Worker *worker, const Task *task, char *band, Error *error);
bool append_band(const Task *task, const char *band, Error *error);
bool append_rows(const Worker *worker, const Task *task, Error *error); /* for a sink that `writes_rows` */

/* A band that the task at hand has among its inputs. */
static inline char *live_band(const Worker *worker, const Group *store, int page, int band) {
    int task = group_task(store, page, band);
    assert(task != NONE && worker->bands[task]);
    const ViewedBand *viewed = band_viewed(store, worker->bands[task]);
    if (!viewed)
        return worker->bands[task];
    return viewed->read ? viewed->read : (char *)viewed->view.data;
}

/* A step's row, `y` from the top of its region, at the region's first column. */
static inline char *step_row(const Worker *worker, const Step *step, int channel, int y) {
    return worker->workspace + step->buffer_at + ((size_t)channel * step->height + y) * step->stride +
           step->margin;
}
