/* What -v reports. */
#pragma once

typedef enum { PREPARING, DECODING, FILTERING, ENCODING, ACTIVITY_COUNT } Activity;

typedef struct {
    double seconds[ACTIVITY_COUNT];
} Activities;

typedef struct {
    Activities sum; /* over threads */
    double *stages; /* likewise, by Node.stage; the caller's */
    /* Of the longest chain of tasks that each need the one before: what any number of threads would take. */
    Activities chain;
    double running; /* the time that passed while plans ran */
    int threads;    /* the most that ran */
} Timings;

static inline double activities_total(Activities activities) {
    double total = 0;
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        total += activities.seconds[i];
    return total;
}

static inline void activities_add(Activities *to, Activities more) {
    for (int i = 0; i < ACTIVITY_COUNT; i++)
        to->seconds[i] += more.seconds[i];
}

static inline Activities activities_longer(Activities a, Activities b) {
    return activities_total(b) > activities_total(a) ? b : a;
}
