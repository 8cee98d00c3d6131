#pragma once

#include "stage/filter.h"

/* In the order that help shows them; ends with NULL. */
extern const Filter *const all_filters[];

/* The same, each family's after its title. Both are NULL at the end. */
typedef struct {
    const char *family;
    const Filter *filter;
} CatalogueEntry;

extern const CatalogueEntry filter_catalogue[];
