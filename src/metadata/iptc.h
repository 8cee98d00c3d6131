/* IPTC's captions and credits, and Photoshop's resources, which wrap them in a JPEG. */
#pragma once

#include "base/blob.h"

#define PHOTOSHOP_PREFIX "Photoshop 3.0\0"

typedef struct {
    Blob iptc; /* within the resources */
    bool has_clipping_path;
} PhotoshopResources;

PhotoshopResources photoshop_parse(Blob resources);
/* Resources that hold only these records; empty if they are. */
bool photoshop_wrap(Blob iptc, Blob *resources, Arena *arena, Error *error);

/* Copies the well-formed records, but for a preview. */
bool iptc_carry(Blob from, Blob *to, Arena *arena, Error *error);
