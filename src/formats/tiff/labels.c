#include "formats/tiff/labels.h"

#include <math.h>
#include <stdio.h>

#include "base/bytes.h"
#include "formats/tiff/description/calibration.h"
#include "formats/tiff/description/ome.h"
#include "formats/tiff/gdal.h"
#include "formats/tiff/geo.h"

/* Adding goes on after a failure, which sticks in `error` and is looked at once. */
typedef struct {
    TiffContainer *container;
    const ImageInfo *info;
    const Metadata *metadata;
    const Metadata *original;
    const TiffFields *source; /* empty unless the input was a TIFF */
    Calibration calibration;
    Resolution resolution;
    Recipient recipient;
    Error *error;
} Labeller;

static void add(const Labeller *to, FieldScope scope, uint16_t tag, ExifType type, size_t count,
                const void *values) {
    if (count <= UINT32_MAX && !to->error->failed)
        tiff_container_add_field(to->container, scope, (ExifEntry){EXIF_MAIN, tag, type, count, values},
                                 to->error);
}

static void add_long(const Labeller *to, uint16_t tag, uint32_t value) {
    add(to, ON_EVERY_PAGE, tag, EXIF_LONG, 1, &value);
}

static void add_short(const Labeller *to, uint16_t tag, uint16_t value) {
    add(to, ON_EVERY_PAGE, tag, EXIF_SHORT, 1, &value);
}

/* `count` times `value`, except for an EXTRA_ALPHA at `alpha` if that is one of the places. */
static void add_shorts(const Labeller *to, uint16_t tag, int count, uint16_t value, int alpha) {
    Buffer values = {0};
    if (!buffer_reserve(&values, count * sizeof value, to->error))
        return;
    for (int i = 0; i < count; i++)
        ((uint16_t *)values.data)[i] = i == alpha ? EXTRA_ALPHA : value;
    add(to, ON_EVERY_PAGE, tag, EXIF_SHORT, count, values.data);
    free(values.data);
}

static void add_fraction(const Labeller *to, uint16_t tag, double value) {
    uint32_t denominator = 1;
    while (denominator < 1000000000 && value * denominator * 10 < INT32_MAX &&
           value * denominator != floor(value * denominator))
        denominator *= 10;
    uint32_t parts[2] = {(uint32_t)fmax(fmin(round(value * denominator), UINT32_MAX), 1), denominator};
    add(to, ON_EVERY_PAGE, tag, EXIF_RATIONAL, 1, parts);
}

/* ImageJ puts its table beside deeper samples too, which stay gray to other programs. */
static int add_palette(const Labeller *to) {
    const Palette *palette = to->info->traits.colour.palette;
    SampleType type = to->info->shape.type;
    bool is_view = to->info->traits.colour.palette_use == PALETTE_VIEW;
    if (palette->inverts && type == SAMPLE_U8)
        return PHOTO_WHITE_AT_0;
    size_t count = is_view || type == SAMPLE_U8 ? 1 << 8 : 1 << 16;
    Buffer map = {0};
    if (buffer_reserve(&map, 3 * count * sizeof(uint16_t), to->error)) {
        for (size_t i = 0; i < 3 * count; i++)
            ((uint16_t *)map.data)[i] =
                i % count < (size_t)palette->count ? palette->colours[i % count][i / count] : 0;
        add(to, ON_EVERY_PAGE, TAG_COLOUR_MAP, EXIF_SHORT, 3 * count, map.data);
    }
    free(map.data);
    return is_view && type != SAMPLE_U8 ? PHOTO_BLACK_AT_0 : PHOTO_PALETTE;
}

static void add_channels(const Labeller *to, bool white_at_0) {
    const Traits *traits = &to->info->traits;
    int channels = image_stored_channels(to->info), alpha = traits->colour.has_alpha ? channels - 1 : -1;
    static const int kinds[] = {[COLOUR_GRAY] = PHOTO_BLACK_AT_0,
                                [COLOUR_RGB] = PHOTO_RGB,
                                [COLOUR_CMYK] = PHOTO_INKS,
                                [COLOUR_BANDS] = PHOTO_BLACK_AT_0};
    int kind = kinds[traits->colour.model];
    /* Colour with further channels is filtered as bands, and gets its meaning back here. */
    if (traits->colour.model == COLOUR_BANDS && to->source->samples == channels) {
        if (to->source->photometric == PHOTO_RGB || to->source->photometric == PHOTO_INKS)
            kind = to->source->photometric;
        alpha = traits->colour.has_alpha ? alpha : to->source->alpha;
    }
    Blob icc = to->metadata->icc;
    if (traits->colour.model == COLOUR_BANDS && kind != PHOTO_BLACK_AT_0 &&
        icc_fits(to->original->icc, kind == PHOTO_RGB ? COLOUR_RGB : COLOUR_CMYK))
        icc = to->original->icc;
    add(to, ON_EVERY_PAGE, TAG_ICC, EXIF_UNDEFINED, icc.size, icc.data);
    if (traits->colour.palette)
        kind = add_palette(to);
    int colours = tiff_colour_count(kind);
    add_short(to, TAG_PHOTOMETRIC, white_at_0 ? PHOTO_WHITE_AT_0 : kind);
    add_short(to, TAG_SAMPLES, channels);
    if (channels > colours)
        add_shorts(to, TAG_EXTRA_SAMPLES, channels - colours, EXTRA_DATA, alpha - colours);
}

static int number_kind(const ImageInfo *info) {
    WideType wide = info->traits.values.wide;
    if (info->shape.type == SAMPLE_F32 || wide == WIDE_F64)
        return NUMBER_FLOAT;
    bool is_signed = info->shape.type == SAMPLE_S16 || wide == WIDE_S32 || wide == WIDE_S64;
    return is_signed ? NUMBER_SIGNED : NUMBER_UNSIGNED;
}

static void add_layout(const Labeller *to, TiffStorage storage) {
    Shape shape = to->info->shape;
    add_long(to, TAG_WIDTH, shape.width);
    add_long(to, TAG_HEIGHT, shape.height);
    add_long(to, TAG_STRIP_ROWS, storage.strip_rows);
    int channels = image_stored_channels(to->info);
    size_t bits = 8 * sample_size(shape.type) * wide_parts(to->info->traits.values.wide);
    add_shorts(to, TAG_BITS, channels, storage.bilevel ? 1 : bits, -1);
    if (number_kind(to->info) != NUMBER_UNSIGNED)
        add_shorts(to, TAG_SAMPLE_FORMAT, channels, number_kind(to->info), -1);
    add_short(to, TAG_PLANAR, 1);
    add_short(to, TAG_COMPRESSION, storage.scheme);
    if (storage.predictor != PREDICT_NOTHING)
        add_short(to, TAG_PREDICTOR, storage.predictor);
    if (to->info->traits.geometry.orientation != 1)
        add_short(to, TAG_ORIENTATION, to->info->traits.geometry.orientation);
    add_channels(to, storage.white_at_0);
}

static void add_resolution(const Labeller *to) {
    Resolution resolution = to->resolution;
    if (resolution.x > 0 && resolution.y > 0) {
        add_fraction(to, TAG_X_RESOLUTION, resolution.x);
        add_fraction(to, TAG_Y_RESOLUTION, resolution.y);
        add_short(to, TAG_RESOLUTION_UNIT, resolution.unit);
    }
}

static bool add_white(const Labeller *to) {
    char text[64];
    if (number_kind(to->info) != NUMBER_FLOAT && !values_declare_white(&to->info->traits.values))
        return false;
    snprintf(text, sizeof text, "imfilt white=%.15g", to->info->traits.values.white);
    add(to, ON_EVERY_PAGE, TAG_SOFTWARE, EXIF_ASCII, strlen(text) + 1, text);
    return true;
}

static bool is_stack(const ImageInfo *info, int file_pages) {
    bool is_volume = info->traits.geometry.cohesion != PAGES_LOOSE;
    return (is_volume && file_pages > 1) || info->shape.stack_channels * info->shape.frames > 1;
}

/* Whether ImageJ's description is the place for a spacing that the input's own did not give. */
static bool adopts_units(const Writer *writer) {
    const Geometry *geometry = &writer->info.traits.geometry;
    bool has_own = writer->metadata.tiff && writer->metadata.tiff->calibration.describes_stack;
    const Unit *unit = geometry->stored[AXIS_X].unit;
    /* A resolution counts in centimetres, which would lose a microscope's unit. */
    bool needs_more_than_resolution = geometry->stored[AXIS_Z].spacing > 0 ||
                                      writer->metadata.resolution.x == 0 || (unit && unit->size < 1e-3);
    bool is_needed = has_own ? geometry->has_given_spacing : needs_more_than_resolution;
    return is_needed && unit && shape_pages(writer->info.shape) == writer->pages && writer->options.dpi == 0;
}

bool tiff_pages_lie_apart(const Writer *writer) {
    return writer->metadata.georeferenced && writer->info.traits.geometry.placement.page_offsets;
}

bool tiff_is_for_imagej(const Writer *writer) {
    return is_stack(&writer->info, writer->pages) || adopts_units(writer) || writer_is_ome(writer) ||
           (writer->metadata.tiff && writer->metadata.tiff->calibration.describes_stack);
}

static bool add_ome_description(const Labeller *to, const Writer *writer) {
    Buffer xml = {0};
    if (ome_describe(&writer->info, writer->name, &xml, to->error))
        add(to, ON_FIRST_PAGE, TAG_DESCRIPTION, EXIF_ASCII, xml.size, xml.data);
    free(xml.data);
    return true;
}

static bool add_stack_description(const Labeller *to, const Writer *writer) {
    if (writer_is_ome(writer))
        return add_ome_description(to, writer);
    const Calibration *calibration = &to->calibration;
    const char *other_lines =
        writer->options.replaces && !writer->options.strip ? to->source->imagej_lines : "";
    bool is_needed = is_stack(to->info, writer->pages) || other_lines[0] || calibration->units[AXIS_X][0] ||
                     calibration->slice_spacing != 0 || calibration->value_function[0] ||
                     calibration->value_unit[0] || to->source->extras.part_count ||
                     (to->info->traits.colour.palette && to->info->traits.colour.palette_use == PALETTE_VIEW);
    if (shape_pages(to->info->shape) != writer->pages || !is_needed)
        return false;
    char text[IMAGEJ_TEXT_SIZE + IMAGEJ_OTHER_SIZE];
    imagej_describe(to->info, calibration, to->metadata->calibrated, text);
    memcpy(text + strlen(text), other_lines, strlen(other_lines) + 1);
    add(to, ON_FIRST_PAGE, TAG_DESCRIPTION, EXIF_ASCII, strlen(text) + 1, text);
    imagej_add_extras(to->container, &to->source->extras, &to->recipient, to->error);
    return true;
}

static void add_gdal_fields(const Labeller *to) {
    char value[32];
    NoData no_data = to->info->traits.values.no_data;
    snprintf(value, sizeof value, "%.17g", isnan(no_data.value) ? NAN : no_data.value);
    if (no_data.exists)
        add(to, ON_EVERY_PAGE, TAG_GDAL_NO_DATA, EXIF_ASCII, strlen(value) + 1, value);
    Buffer xml = {0};
    if (gdal_describe(to->source->gdal, &to->recipient, to->metadata->calibrated, &xml, to->error))
        add(to, ON_EVERY_PAGE, TAG_GDAL_METADATA, EXIF_ASCII, xml.size, xml.data);
    free(xml.data);
}

/* TIFF has no comment, but its description is used as one. */
static void add_comment(const Labeller *to) {
    Blob comment = to->metadata->comment;
    if (comment.size && !exif_find(&to->metadata->exif, EXIF_MAIN, TAG_DESCRIPTION) &&
        !description_is_structural((const char *)comment.data))
        add(to, ON_FIRST_PAGE, TAG_DESCRIPTION, EXIF_ASCII, strlen((const char *)comment.data) + 1,
            comment.data);
}

/* A comment in UTF-16 has the byte order of the file that holds it. */
static void add_exif_entry(const Labeller *to, ExifEntry entry) {
    static const char marker[8] = "UNICODE";
    Buffer swapped = {0};
    if (entry.tag == TAG_USER_COMMENT && to->metadata->exif.big_endian != HOST_IS_BIG_ENDIAN &&
        entry.count > sizeof marker && entry.type == EXIF_UNDEFINED &&
        memcmp(entry.values, marker, sizeof marker) == 0 &&
        buffer_append(&swapped, entry.values, entry.count, to->error)) {
        swap_bytes((char *)swapped.data + sizeof marker, entry.count - sizeof marker, 2);
        entry.values = swapped.data;
    }
    /* TIFF's readers do not know EXIF 3's type, and take UTF-8 as it is. */
    entry.type = entry.type == EXIF_UTF8 ? EXIF_ASCII : entry.type;
    tiff_container_add_field(to->container, ON_FIRST_PAGE, entry, to->error);
    free(swapped.data);
}

static bool is_superseded(const ExifEntry *entry, bool has_white, bool has_description) {
    if (entry->tag == TAG_SOFTWARE)
        return has_white || strstr(entry->values, "white=");
    return entry->tag == TAG_DESCRIPTION && has_description;
}

bool tiff_add_labels(TiffContainer *container, const Writer *writer, TiffStorage storage, Error *error) {
    static const TiffFields no_fields;
    const Metadata *metadata = &writer->metadata;
    const WriteOptions *options = &writer->options;
    ImageInfo info = writer->info;
    Placement *placement = &info.traits.geometry.placement;
    *placement = placement_of_page(placement, writer->pages_done - writer->section_start);
    if (tiff_pages_lie_apart(writer))
        info.shape = shape_as_plain_stack(info.shape, 1);
    Recipient recipient = {writer->name,
                           &options->losses,
                           &info,
                           options->strip,
                           .replaces = options->replaces,
                           .keeps_private = options->keeps_private};
    const TiffFields *source = metadata->tiff ? metadata->tiff : &no_fields;
    Labeller to = {
        container, &info, metadata, writer->original, source, source->calibration, metadata->resolution,
        recipient, error};
    if (adopts_units(writer))
        to.resolution = calibration_adopt_units(&to.calibration, &info.traits.geometry);
    add_layout(&to, storage);
    add_resolution(&to);
    add(&to, ON_FIRST_PAGE, TAG_IPTC, EXIF_UNDEFINED, metadata->iptc.size, metadata->iptc.data);
    add(&to, ON_FIRST_PAGE, TAG_PHOTOSHOP, EXIF_BYTE, metadata->photoshop.size, metadata->photoshop.data);
    add_gdal_fields(&to);
    add(&to, ON_FIRST_PAGE, TAG_XMP, EXIF_BYTE, metadata->xmp.size, metadata->xmp.data);
    bool has_white = add_white(&to), has_description = add_stack_description(&to, writer);
    if (!has_description)
        add_comment(&to);
    for (int i = 0; i < metadata->exif.count && !error->failed; i++) {
        const ExifEntry *entry = &metadata->exif.entries[i];
        if (entry->directory == EXIF_MAIN
                ? tiff_is_descriptive(entry) && !is_superseded(entry, has_white, has_description)
                : entry->directory != EXIF_INTEROP)
            add_exif_entry(&to, *entry);
    }
    return !error->failed && tiff_add_georeference(container, source, &recipient, error);
}
