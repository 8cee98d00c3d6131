/* The fields that an output's directories get. */
#pragma once

#include "io/codec.h"
#include "io/tiff/container.h"

/* How a run's strips are stored. */
typedef struct {
    int scheme, predictor;
    bool bilevel;
    int strip_rows;
} TiffStorage;

/* Adds all fields of the sink's current run to the container's. */
bool tiff_add_labels(TiffContainer *container, const Sink *sink, TiffStorage storage, Error *error);
