/* What the filters that give tables share. */
#pragma once

#include "nodes/tables/tables.h"
#include "stage/build.h"

#define VOLUME_PARAM                                                                                         \
    {                                                                                                        \
        "pages", PARAM_CHOICE,                                                                               \
            .choices = "all|each",                                                                           \
            .help = "Take a volume whole, or each page alone; all is the default after a 3-D stage."         \
    }

/* Comes before the operands, so that the filters on objects in them see a volume too. */
Image as_tabulated(Build *build, const Stage *stage, Image image);
/* Comes after the operands, which may hold a 3-D stage. */
Tabulation tabulation(Build *build, const Stage *stage, Image image);
