/* Writing the program for one node, and for the steps on single samples that follow it. */
#pragma once

#include "device/driver.h"

/* How a kernel reaches one input. Position p of the reach is sample p / spread, or else the constant. */
typedef struct {
    const Input *input; /* NULL if its samples arrive in registers */
    Reach reach[AXIS_COUNT];
    int spread[AXIS_COUNT];
    int value; /* in the island */
} Source;

typedef struct {
    DeviceProgram *program;
    const float *data; /* weights and constants; some words are ints */
    size_t data_words;
    Source *sources; /* each is a View of the kernel's */
    int source_count;
    int rows, bundles; /* results a work item; work-groups for each place in a slice */
    bool has_window;
    /* If the sum goes through the Fourier transform: its size, and where its weights are in `data`. */
    int transformed[AXIS_COUNT], weights;
} Launch;

/* A launch while it is written. */
typedef struct {
    Graph *graph;
    const DeviceLimits *limits;
    Buffer *text, *data;
    Launch launch;
    const Node *node; /* the one being written, */
    int first_source; /* and that of its first input */
} Draft;

typedef struct {
    char text[128];
} Phrase;

void draft_print(Draft *draft, const char *format, ...) PRINTF_LIKE(2, 3);
void draft_include(Draft *draft, const char *text);
void draft_define(Draft *draft, const char *name, int value);
void draft_define_axes(Draft *draft, const char *name, const int values[AXIS_COUNT]); /* NAME_X, ... */
/* Adds to the data, with NULL zeros, and returns where they start. */
int draft_data(Draft *draft, const void *words, size_t count);
/* An expression for a sample of the node's input, at the int4 that `format` gives. */
Phrase draft_read(const Draft *draft, int input, const char *format, ...) PRINTF_LIKE(3, 4);

static inline const Node *definition_of(const Node *node) {
    return node->plainly ? node->plainly : node;
}

bool node_has_program(const Node *node);
/* Whether `node` can be computed from the samples of `maker` as they are made. */
bool node_can_follow(const Node *node, const Node *maker);
/* Fills `text`, `data` and the rest of `launch`, for `count` nodes, each of which can follow the one before.
 * False if a work-group has no room for the first. */
bool launch_write(Draft *draft, const Node *const *nodes, int count);

/* The parts of that. Each writes for draft->node. */
bool node_has_window(const Node *node);
void write_step(Draft *draft);       /* the body of a function of s, at, and the sample before, v */
void write_expression(Draft *draft); /* the same, for a formula */
bool write_window(Draft *draft, bool may_transform);
bool write_stencil(Draft *draft);
bool formula_reads_own_channel(const Node *node, int input);
