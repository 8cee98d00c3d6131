/* --explain and -v: a pipeline's stages as a table. */
#pragma once

#include "run/run.h"

/* The parts of --explain for one section, on standard output. */
void explain_input(const Planned *planned);
void explain_stages(const Pipeline *pipeline, const Planned *planned, bool with_costs);
void explain_output(const char *name, const Result *output); /* `name` may be NULL */
void explain_table(const Table *table);
void explain_boxes(const BoxCut *cut);
void explain_memory(const Plan *plan);

/* On standard error. */
void explain_timings(const Pipeline *pipeline, const Timings *timings, double elapsed, int threads);
void explain_traffic(Traffic traffic); /* likewise */
/* A line of --devices. */
void explain_device(int number, const DeviceInfo *info);
