/* Which folders may be replaced by a new store. */
#pragma once

#include "base/error.h"

/* Whether a key is the name of a chunk, of a folder of those, or of an array's or a group's JSON. */
bool zarr_is_own_key(const char *key);
/* Fails unless the folder is empty, or holds one array or one image's levels and nothing else. Messages call
 * it `name`. */
bool zarr_check_old_store(const char *folder, const char *name, Error *error);
