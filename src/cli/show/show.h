/* What --show draws. */
#pragma once

#include "base/table.h"
#include "run/preview.h"

/* An empty one, of the size that fits the terminal. */
Preview show_room(void);
/* `name` is printed with the picture, unless it is NULL. It needs chafa_load(). */
bool show_picture(const Preview *preview, const char *name, Error *error);
/* A bar chart for each page and channel of a histogram's table, as many as fit. */
void show_histogram(const Table *table, const char *name);
