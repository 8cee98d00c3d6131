#pragma once

#include "stage/filter.h"

/* In the order that help shows them; ends with NULL. */
extern const Filter *const all_filters[];
