/* What the filters that lay images out share: places, and what fills the room around them. */
#pragma once

#include "stage/window.h"

#define AT_PARAM(what)                                                                                       \
    { "at", PARAM_PLACE, .fallback = "centre", .help = (what) }
#define FILL_CHOICES "reflect|mirror|clamp|wrap|zero"

/* Where something starts along `axis`, given a PARAM_PLACE and the length that is left over. */
int position_within(const Arg *at, Axis axis, int room);
typedef struct {
    EdgeMode mode;
    const float *levels; /* for each channel, of a constant */
} Fill;

/* From the stage's edge=, a PARAM_FILL. Makes `image` RGB for a hue, and gives it alpha for a colour that is
 * not opaque. Where samples may be missing, so is the margin by default. An encoded image stays so if it can
 * hold the fill. */
Fill fill_of(Build *build, const Stage *stage, Image *image);
/* Output pixel (0, 0, 0) is the input's `first`. */
Image image_on_canvas(Graph *graph, Image image, const int first[AXIS_COUNT], const int size[AXIS_COUNT],
                      Fill fill);

/* Gray spread over `colours` channels of `colour`; if `with_alpha`, opaque where it has none. */
Image image_promoted(Build *build, Image image, Colour colour, int colours, bool with_alpha);

/* RGB in place of gray, if the colour has a hue. */
Image image_able_to_show(Build *build, Image image, const double rgb[3]);
/* Composites alpha away, over red, green and blue from 0 to 1. Gray turns RGB on a coloured background. */
Image image_flattened(Build *build, Image image, const double background[3]);
