/* A hyperstack's channels, slices and time points, which are all pages to the engine. */
#pragma once

#include "stage/build.h"

/* With --along t, time becomes the axis that stages call z. No page moves: the slices count as channels. */
Image hyperstack_folded(Build *build, Image image);
/* With its true axes again. Traits.folded_slices stays, for the placement. */
Image hyperstack_unfolded(Graph *graph, Image image);

Node *hyperstack_channel(Graph *graph, Node *node, int index);
Node *hyperstack_frames(Graph *graph, Node *node, int first, int count);
/* 1 for an image that has channels within its pixels. */
int hyperstack_channel_count(Image image);
/* Makes one pixel of these channels, or with NULL of the first `count`. */
Image hyperstack_as_pixels(Build *build, Image image, const int *channels, int count);
/* The reverse. */
Image hyperstack_as_pages(Build *build, Image image);
