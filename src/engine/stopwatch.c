#include "engine/stopwatch.h"

#include <math.h>
#include <pthread.h>

#include "os/clock.h"

struct Stopwatch {
    const Plan *plan;
    double started;
    int stage_count;
    double *stages; /* a row for each worker */
    pthread_mutex_t lock;
    Activities sum;
    /* By task: the time of its slowest part, and in the end that of the longest chain that ends in it. */
    Activities longest[];
};

Stopwatch *stopwatch_start(const Plan *plan) {
    int stage_count = 1;
    for (int i = 0; i < plan->graph->node_count; i++)
        stage_count = int_max(stage_count, plan->graph->nodes[i]->stage + 1);
    Stopwatch *stopwatch = calloc(1, sizeof *stopwatch + plan->task_count * sizeof(Activities) +
                                         (size_t)plan->threads * stage_count * sizeof(double));
    if (stopwatch)
        *stopwatch =
            (Stopwatch){plan, clock_seconds(), stage_count, (double *)(stopwatch->longest + plan->task_count),
                        PTHREAD_MUTEX_INITIALIZER};
    return stopwatch;
}

double *stopwatch_stages(Stopwatch *stopwatch, int worker) {
    return stopwatch->stages + (size_t)worker * stopwatch->stage_count;
}

static Activity activity_of(const Node *root) {
    if (root->reader)
        return DECODING;
    return root->writer ? ENCODING : FILTERING;
}

void stopwatch_add(Stopwatch *stopwatch, int task, double seconds) {
    Activity activity = activity_of(stopwatch->plan->tasks[task].group->root);
    pthread_mutex_lock(&stopwatch->lock);
    stopwatch->sum.seconds[activity] += seconds;
    stopwatch->longest[task].seconds[activity] = fmax(stopwatch->longest[task].seconds[activity], seconds);
    pthread_mutex_unlock(&stopwatch->lock);
}

/* The critical path. Tasks come after their needs, so one pass in order finds it. */
static Activities longest_chain(Stopwatch *stopwatch) {
    const Plan *plan = stopwatch->plan;
    Activities longest = {0};
    for (int i = 0; i < plan->task_count; i++) {
        Activities before = {0};
        for (int k = 0; k < task_need_count(&plan->tasks[i]); k++) {
            int needed = task_need(plan, &plan->tasks[i], k);
            if (needed != NONE)
                before = activities_longer(before, stopwatch->longest[needed]);
        }
        activities_add(&stopwatch->longest[i], before);
        longest = activities_longer(longest, stopwatch->longest[i]);
    }
    return longest;
}

void stopwatch_stop(Stopwatch *stopwatch, int threads, Timings *timings) {
    timings->threads = int_max(timings->threads, threads);
    activities_add(&timings->sum, stopwatch->sum);
    for (int i = 0; i < stopwatch->plan->threads * stopwatch->stage_count; i++)
        timings->stages[i % stopwatch->stage_count] += stopwatch->stages[i];
    activities_add(&timings->chain, longest_chain(stopwatch));
    timings->running += clock_seconds() - stopwatch->started;
    free(stopwatch);
}
