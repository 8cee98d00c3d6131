/* A folder in a store, which is a group or an array, and its JSON. */
#pragma once

#include "base/error.h"
#include "formats/zarr/library.h"

#ifdef HAVE_ZARR

typedef struct {
    int version; /* 2 or 3 */
    bool is_array;
    const json_t *description; /* zarr.json, .zarray or .zgroup */
    const json_t *attributes;  /* may be NULL */
    json_t *documents[2];
} ZarrNode;

/* Needs zarr_node_close() whatever the result. */
bool zarr_node_open(ZarrNode *node, const char *folder, Error *error);
void zarr_node_close(ZarrNode *node);

/* OME's description of the group's image; NULL if it has none. */
const json_t *zarr_multiscale(const ZarrNode *group);
const json_t *zarr_ome_notes(const ZarrNode *group); /* what holds that */
bool zarr_name_is_metadata(const char *name);

/* `*fd` is -1 if the file is absent, which is no failure. Anything but a regular file is one. */
bool zarr_open_file(const char *path, int *fd, uint64_t *size, Error *error);

#endif
