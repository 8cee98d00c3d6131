/* CMYK to RGB, for the formats that have no inks. */
#pragma once

#include "base/blob.h"
#include "base/image.h"

/* Start from {0}. */
typedef struct {
    void *transform; /* Little CMS's, to sRGB; NULL for the plain formula */
    SampleType type;
    int channels; /* before the conversion: the four inks, and perhaps alpha */
} CmykConverter;

enum { CMYK_CONVERTER_MEMORY = 4 << 20 };

/* `icc` may be absent. False if it is unusable, which leaves the plain formula. */
bool cmyk_open(CmykConverter *converter, const ImageInfo *info, Blob icc);
void cmyk_close(CmykConverter *converter);
/* In place, to packed pixels of one channel fewer. From any number of threads. */
void cmyk_to_rgb(const CmykConverter *converter, void *pixels, size_t count);
