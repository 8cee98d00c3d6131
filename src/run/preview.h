/* Small copies of a result, for --show. */
#pragma once

#include "stage/build.h"

enum { MOST_PANELS = 6, PANEL_CHANNELS = 4 };

/* One page, or one band of a page, at the size that it is shown. */
typedef struct {
    int width, height;
    float *pixels;      /* red, green, blue and alpha, in sRGB, with white at 1 unless it is `open_ended` */
    bool is_open_ended; /* its colours are still to be stretched */
    int scale_group;    /* panels of one group are stretched alike */
    int number;         /* among all the pictures that there are to show */
} Panel;

/* Start from {.room = ...}, and preview_free() it. */
typedef struct {
    int room[2]; /* in pixels */
    int gap;     /* between panels */
    int columns; /* of panels */
    int count, total;
    Panel panels[MOST_PANELS];
} Preview;

/* Adds sinks for the pages of `build->last` that are to be shown, and panels that they fill when the graph
 * runs. */
void preview_attach(Preview *preview, Build *build);
void preview_free(Preview *preview);
