/* Finds the passes of separable sums in a graph. */
#pragma once

#include "engine/graph.h"

/* A pass of a blur is a direct sum along one axis, with an odd count of symmetric weights, none negative. */
bool is_blur_along(const Node *node, Axis axis, int longest_radius);
int blur_taps(const Node *pass);
const float *blur_weights(const Node *pass);
double blur_gain(const Node *pass);

/* Two passes that resample along x and y, in either order, and read no edge. */
typedef struct {
    Node *input;
    const Node *down, *along;
    bool overshoots; /* a weight is negative */
} ResizePasses;

bool find_resize_passes(const Node *last, ResizePasses *passes);
/* What both passes together read of `node`. */
Input resize_window(const ResizePasses *passes, Node *node);
