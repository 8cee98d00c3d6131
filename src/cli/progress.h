/* The progress bar. Any thread may advance it. */
#pragma once

#include <pthread.h>

#include "cli/options.h"

typedef struct {
    pthread_mutex_t lock;
    bool enabled, stays;
    int files, finished;
    double started, next_drawing;
} Progress;

void progress_start(Progress *progress, ProgressMode mode, int files);
void progress_within_file(void *progress, double fraction); /* when files run one at a time */
void progress_file_done(Progress *progress);
void progress_end(Progress *progress);
