/* NIfTI 1 and 2 in one file. nifti_clib turns either header into one description, and back. */
#pragma once

#include "base/blob.h"
#include "formats/codec.h"
#include "formats/items.h"
#include "os/library.h"

#ifdef HAVE_NIFTI

#include <nifti2_io.h>

// clang-format off
#define EACH_NIFTICLIB_FUNCTION(X) \
    X(swap_nifti_header) X(nifti_convert_n1hdr2nim) X(nifti_convert_n2hdr2nim) X(nifti_convert_nim2n1hdr) \
    X(nifti_convert_nim2n2hdr) X(nifti_image_free) X(nifti_dmat44_to_quatern)
// clang-format on

typedef struct {
    EACH_NIFTICLIB_FUNCTION(LIBRARY_MEMBER)
} Nifticlib;

extern const Nifticlib *const nifticlib; /* for use after nifticlib_load() */
bool nifticlib_load(const char *file, Error *error);

enum { NIFTI_EXTENDER_SIZE = 4, NIFTI_EXTENSION_HEAD = 8 };

/* What a NIfTI input passes to a NIfTI output. */
typedef struct NiftiHeader {
    int version;
    bool is_gzipped;
    nifti_image image; /* without names, data or extensions */
    Blob extensions;   /* each with its size and code, in this machine's byte order */
} NiftiHeader;

static inline size_t nifti_header_size(int version) {
    return version == 1 ? sizeof(nifti_1_header) : sizeof(nifti_2_header);
}

/* A datatype's items, and how many make a pixel. */
typedef struct {
    int code;
    ItemType item;
    int channels;
} NiftiType;

/* Each is NULL if there is none. */
const NiftiType *nifti_type_with_code(int code);
const NiftiType *nifti_type_of(const ImageInfo *info);
const Unit *nifti_unit_with_code(int code);
int nifti_code_of(const Unit *unit); /* 0 if it has none */

/* Makes the header's sizes, spacing and affines those of `info`. */
void nifti_place(nifti_image *image, bool is_from_nifti, const Writer *writer);
void nifti_read_scales(const nifti_image *image, Geometry *geometry);

extern const Decoder nifti_decoder;
extern const Encoder nifti_encoder;

#endif
