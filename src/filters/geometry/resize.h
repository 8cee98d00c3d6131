/* Resizing, for filters that do it on the way. */
#pragma once

#include "stage/build.h"

// clang-format off
#define EACH_RESIZE_METHOD(X) \
    X(NEAREST, "nearest") X(BILINEAR, "bilinear") X(BICUBIC, "bicubic") \
    X(LANCZOS, "lanczos") X(AREA, "area")
// clang-format on
typedef enum { EACH_RESIZE_METHOD(CHOICE_CONSTANT) } ResizeMethod;

/* A PARAM_SIZE in pixels, with its percentages of `from`. A side that is not given is 0. */
void size_as_given(const Arg *size, const int from[AXIS_COUNT], double box[AXIS_COUNT]);

/* Scales a decoded image, up or down, to the largest size of its own shape that fits in `box`. A side of 0
 * sets no limit. Alpha stays within its range. */
Image image_fitted(Build *build, Image image, const double box[2], ResizeMethod method);
