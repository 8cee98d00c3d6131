/* The descriptions in which ImageJ, OME and tifffile give a file's pages their axes and physical size. */
#pragma once

#include "base/error.h"
#include "base/image.h"

enum { UNIT_NAME_SIZE = 24, VALUE_FUNCTION_SIZE = 448, IMAGEJ_OTHER_SIZE = 512, IMAGEJ_TEXT_SIZE = 2048 };

/* Zero and empty where nothing is known. */
typedef struct {
    char units[AXIS_COUNT][UNIT_NAME_SIZE]; /* those of y and z only where they are not x's */
    double pixel_size[2];                   /* OME's; ImageJ uses the resolution tags */
    double slice_spacing;
    char time_unit[UNIT_NAME_SIZE];
    double frame_interval;
    char mode[UNIT_NAME_SIZE]; /* how ImageJ displays channels */
    /* ImageJ's function from stored to physical values, such as Hounsfield units, as its own lines. */
    char value_function[VALUE_FUNCTION_SIZE];
    double value_offset, value_scale; /* the same, if it is a straight line */
    char value_unit[UNIT_NAME_SIZE];
    double display_range[2];
    double origin[AXIS_COUNT]; /* of physical coordinates, in pixels */
    bool describes_stack;      /* the file is one of ImageJ's or OME's */
} Calibration;

typedef enum { STACK_CHANNEL, STACK_SLICE, STACK_FRAME, STACK_AXIS_COUNT } StackAxis;

typedef struct {
    int pages; /* the product of `lengths`; 0 if the description does not fit the file */
    int lengths[STACK_AXIS_COUNT];
    int strides[STACK_AXIS_COUNT]; /* between pages, as stored */
    Calibration calibration;
} Stack;

bool imagej_describes(const char *description);
/* `samples` is the count in a pixel. */
Stack imagej_parse(const char *description, int samples);
/* The lines whose keys mean nothing here, such as a movie's speed or a user's own. False if they do not fit.
 */
bool imagej_other_lines(const char *description, char lines[IMAGEJ_OTHER_SIZE]);
/* The value function is written only if `calibrated`. */
void imagej_describe(const ImageInfo *info, const Calibration *calibration, bool calibrated,
                     char text[IMAGEJ_TEXT_SIZE]);

/* Has no pages unless the description names the axis of each as C, Z or T. */
Stack tifffile_parse(const char *json, int pages);
bool tifffile_has_users_keys(const char *json);

/* Whether a description speaks of the pixels' layout, and so must not be copied to another file. */
bool description_is_structural(const char *description);
