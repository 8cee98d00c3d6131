/* --explain and -v: a pipeline's stages as a table. */
#pragma once

#include "engine/engine.h"
#include "pipeline/pipeline.h"
#include "stage/build.h"

/* The parts of --explain for one run of pages, on standard output. `stored` is the shape before any
 * shrinking by the decoder, or NULL. */
void explain_input(const char *file, const Reader *reader, int run, const Shape *stored);
void explain_stages(const Pipeline *pipeline, const Build *build, const Plan *plan);
void explain_output(const char *name, const Result *output); /* `name` may be NULL */
void explain_memory(const Plan *plan, int threads);

/* On standard error. */
void explain_timings(const Pipeline *pipeline, const Timings *timings, double elapsed, int threads);
