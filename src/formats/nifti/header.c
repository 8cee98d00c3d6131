#include "formats/nifti/header.h"

#include "formats/deflate/gzip.h"

#ifdef HAVE_NIFTI

#ifdef LIBNIFTI_SONAME
LOADED_LIBRARY(nifticlib_library, Nifticlib, nifticlib_functions, EACH_NIFTICLIB_FUNCTION, LIBNIFTI_SONAME,
               "NIfTI files");
#else
LINKED_LIBRARY(nifticlib_library, Nifticlib, nifticlib_functions, EACH_NIFTICLIB_FUNCTION);
#endif

const Nifticlib *const nifticlib = &nifticlib_functions;

bool nifticlib_load(const char *file, Error *error) {
    return library_load(&nifticlib_library, file, "NIfTI needs nifti_clib", error);
}

static const NiftiType types[] = {
    {DT_UINT8, {'u', 1}, 1},   {DT_INT8, {'i', 1}, 1},    {DT_UINT16, {'u', 2}, 1}, {DT_INT16, {'i', 2}, 1},
    {DT_UINT32, {'u', 4}, 1},  {DT_INT32, {'i', 4}, 1},   {DT_UINT64, {'u', 8}, 1}, {DT_INT64, {'i', 8}, 1},
    {DT_FLOAT32, {'f', 4}, 1}, {DT_FLOAT64, {'f', 8}, 1}, {DT_RGB24, {'u', 1}, 3},  {DT_RGBA32, {'u', 1}, 4},
};

const NiftiType *nifti_type_with_code(int code) {
    for (const NiftiType *type = types; type < types + COUNT_OF(types); type++)
        if (type->code == code)
            return type;
    return NULL;
}

const NiftiType *nifti_type_of(const ImageInfo *info) {
    ItemType item = item_type_of(info);
    for (const NiftiType *type = types; type < types + COUNT_OF(types); type++)
        if (type->item.kind == item.kind && type->item.size == item.size &&
            type->channels == image_stored_channels(info))
            return type;
    return NULL;
}

static const struct {
    int code;
    const char *name;
} units[] = {{NIFTI_UNITS_METER, "m"}, {NIFTI_UNITS_MM, "mm"},   {NIFTI_UNITS_MICRON, "um"},
             {NIFTI_UNITS_SEC, "s"},   {NIFTI_UNITS_MSEC, "ms"}, {NIFTI_UNITS_USEC, "us"}};

const Unit *nifti_unit_with_code(int code) {
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].code == code)
            return (code < NIFTI_UNITS_SEC ? length_unit_named : time_unit_named)(span_of(units[i].name));
    return NULL;
}

int nifti_code_of(const Unit *unit) {
    for (size_t i = 0; unit && i < COUNT_OF(units); i++)
        if (strcmp(units[i].name, unit->name) == 0)
            return units[i].code;
    return 0;
}

const Format nifti_format = {
    .name = "nifti",
    .title = "NIfTI",
    .extensions = "nii nii.gz",
    .signatures = {SIGNATURE(344, "n+1\0"), SIGNATURE(4, "n+2\0"), SIGNATURE(0, GZIP_MARK)},
    .holds_alpha = true,
    .holds_16_bits = true,
    .holds_pages = true,
    .holds_real_numbers = true,
    .holds_wide_samples = true,
    .stores_planes = true,
    .holds_rgb_pixels = true,
    .metadata = {.world = WORLD_OF_NIFTI},
    .compressions = 1U << COMPRESSION_NONE | 1U << COMPRESSION_DEFLATE,
    .decoder = &nifti_decoder,
    .encoder = &nifti_encoder,
};

#endif
