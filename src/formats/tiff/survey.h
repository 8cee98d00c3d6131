/* The one walk along a file's directories, which sorts its pages into sections. */
#pragma once

#include "base/buffer.h"
#include "formats/tiff/description/stack.h"
#include "formats/tiff/worker.h"

/* Start from {0}, and free the buffers. */
typedef struct {
    Buffer sections;    /* of Section */
    Buffer directories; /* the position of each page's, as uint64_t */
    Stack stack;        /* how they are ordered, if they form one */
    uint64_t page_step; /* with one directory for a whole stack, the bytes from page to page */
} TiffSurvey;

bool tiff_survey(TiffShared *shared, Reader *reader, TiffSurvey *survey, Error *error);
/* `page` counts in ImageJ's order. */
TiffAddress tiff_page_address(const TiffSurvey *survey, int page);
