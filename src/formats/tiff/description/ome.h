/* OME's XML, in the description of a TIFF's first page. */
#pragma once

#include "base/buffer.h"
#include "base/region.h"
#include "formats/codec.h"
#include "formats/tiff/description/stack.h"

bool ome_describes(const char *description);
/* For a description of several images: picks one by --series, and gives the directories that hold it.
 * Otherwise `directories` is left alone. */
bool ome_pick_series(const char *description, Reader *reader, int *series, Range *directories, Error *error);

typedef struct {
    Stack stack;
    const char *const *channel_names; /* in the reader's arena */
    int named_channels;
    bool says_more;            /* than axes, spacing and channel names */
    bool has_other_attributes; /* on the elements that say those */
} OmeImage;

/* `shape` is that of the image's first page, whose directory is `first_directory`. Refuses a file whose axes
 * would be misread. */
bool ome_parse(const char *description, Reader *reader, int series, int first_directory, Shape shape,
               int pages, OmeImage *image, Error *error);

/* Appends the XML of one image whose pages are in the usual order, and a NUL. */
bool ome_describe(const ImageInfo *info, const char *name, Buffer *xml, Error *error);
