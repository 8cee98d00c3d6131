/* A hyperstack's channels, slices and time points, which are all pages to the engine. */
#pragma once

#include "stage/build.h"

/* With --along t, time becomes the axis that stages call z. No page moves: the slices count as channels. */
Image hyperstack_folded(Build *build, Image image);
/* With its true axes again. Traits.folded_slices stays, for the placement. */
Image hyperstack_unfolded(Graph *graph, Image image);

Node *hyperstack_channel(Graph *graph, Node *node, int index);
Node *hyperstack_frames(Graph *graph, Node *node, int first, int count);
