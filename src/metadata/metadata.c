#include "metadata/metadata.h"

#include <math.h>

#include "base/bytes.h"
#include "base/sizes.h"
#include "metadata/colour_label.h"
#include "metadata/iptc.h"
#include "metadata/png_text.h"
#include "metadata/previews.h"
#include "metadata/privacy.h"
#include "metadata/xmp.h"

enum { ICC_SPACE_AT = 16, ICC_MAGIC_AT = 36, ICC_LEAST_SIZE = 132 };

/* Regions given in pixels of the old image: subject area and subject location. */
static const uint16_t position_tags[] = {0x9214, 0xa214};

const Chunk *chunk_find(const Chunk *list, const char *name) {
    while (list && strncmp(list->name, name, sizeof list->name - 1) != 0)
        list = list->next;
    return list;
}

bool icc_is_sound(Blob icc) {
    return icc.size >= ICC_LEAST_SIZE && load_be32(icc.data) <= icc.size &&
           memcmp(icc.data + ICC_MAGIC_AT, "acsp", 4) == 0;
}

bool icc_fits(Blob icc, Colour colour) {
    static const char *const spaces[] = {
        [COLOUR_GRAY] = "GRAY", [COLOUR_RGB] = "RGB ", [COLOUR_CMYK] = "CMYK"};
    return colour != COLOUR_BANDS && icc_is_sound(icc) &&
           memcmp(icc.data + ICC_SPACE_AT, spaces[colour], 4) == 0;
}

int metadata_orientation(const Metadata *metadata) {
    double orientation = exif_number(&metadata->exif, EXIF_MAIN, EXIF_TAG_ORIENTATION);
    return orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
}

Resolution metadata_exif_resolution(const Metadata *metadata) {
    double x = exif_number(&metadata->exif, EXIF_MAIN, EXIF_TAG_X_RESOLUTION);
    double y = exif_number(&metadata->exif, EXIF_MAIN, EXIF_TAG_Y_RESOLUTION);
    double unit = exif_number(&metadata->exif, EXIF_MAIN, EXIF_TAG_RESOLUTION_UNIT);
    if (x == 0 || y == 0)
        return (Resolution){0};
    bool is_named = unit == UNIT_NONE || unit == UNIT_CENTIMETRE;
    return (Resolution){x, y, is_named ? (ResolutionUnit)unit : UNIT_INCH};
}

bool resolution_whole(Resolution resolution, double metres, uint32_t most, uint32_t whole[2]) {
    if (!(resolution.x > 0 && resolution.y > 0))
        return false;
    double factor = metres / (resolution.unit == UNIT_INCH ? 0.0254 : 0.01);
    if (resolution.unit == UNIT_NONE) {
        /* Only the ratio counts. */
        double larger = fmax(resolution.x, resolution.y);
        bool fit =
            resolution.x == floor(resolution.x) && resolution.y == floor(resolution.y) && larger <= most;
        factor = fit ? 1 : 60000 / larger;
    }
    double x = round(resolution.x * factor), y = round(resolution.y * factor);
    if (!(x >= 1 && y >= 1 && x <= most && y <= most))
        return false;
    whole[0] = (uint32_t)x;
    whole[1] = (uint32_t)y;
    return true;
}

/* What cameras and programs write when they know nothing. PNG rounds it to pixels a metre. */
static bool is_nominal(double dots_an_inch) {
    return fabs(dots_an_inch - 72) < 0.05 || fabs(dots_an_inch - 96) < 0.05 || dots_an_inch == 1;
}

void resolution_as_spacing(Resolution resolution, AxisScale scales[2]) {
    if (!(resolution.x > 0 && resolution.y > 0) || resolution.unit == UNIT_NONE)
        return;
    bool is_metric = resolution.unit == UNIT_CENTIMETRE;
    double per_inch = is_metric ? 2.54 : 1;
    if (is_nominal(resolution.x * per_inch) && is_nominal(resolution.y * per_inch))
        return;
    const Unit *unit = length_unit_of_size(is_metric ? 0.01 : 0.001);
    double length = is_metric ? 1 : 25.4;
    scales[AXIS_X] = (AxisScale){length / resolution.x, .unit = unit};
    scales[AXIS_Y] = (AxisScale){length / resolution.y, .unit = unit};
}

static Resolution resolution_of_spacing(const Geometry *geometry) {
    const Unit *centimetre = length_unit_of_size(0.01);
    return (Resolution){1 / geometry_spacing_in(geometry, AXIS_X, centimetre),
                        1 / geometry_spacing_in(geometry, AXIS_Y, centimetre), UNIT_CENTIMETRE};
}

static Resolution placed_resolution(Resolution old, const Placement *placement) {
    bool transposed = placement_is_transposed(placement);
    return (Resolution){(transposed ? old.y : old.x) * placement->density[AXIS_X],
                        (transposed ? old.x : old.y) * placement->density[AXIS_Y], old.unit};
}

typedef struct {
    ExifDirectory directory;
    uint16_t tag;
    ExifType type; /* short, long or rational */
    double value;
} Number;

static bool set_number(Exif *exif, Number number, Arena *arena, Error *error) {
    if (!(number.value > 0 && number.value <= UINT32_MAX)) {
        exif_remove(exif, number.directory, number.tag);
        return true;
    }
    uint32_t denominator = 1;
    while (number.value * denominator != floor(number.value * denominator) && denominator < 1000000 &&
           number.value * denominator < UINT32_MAX / 16.0)
        denominator *= 10;
    uint32_t longs[2] = {(uint32_t)round(number.value * denominator), denominator};
    uint16_t as_short = (uint16_t)longs[0];
    const void *values = number.type == EXIF_SHORT ? (const void *)&as_short : longs;
    return exif_set(exif, (ExifEntry){number.directory, number.tag, number.type, 1, values}, arena, error);
}

bool metadata_put_resolution_in_exif(Metadata *metadata, Arena *arena, Error *error) {
    const Number facts[] = {
        {EXIF_MAIN, EXIF_TAG_X_RESOLUTION, EXIF_RATIONAL, metadata->resolution.x},
        {EXIF_MAIN, EXIF_TAG_Y_RESOLUTION, EXIF_RATIONAL, metadata->resolution.y},
        {EXIF_MAIN, EXIF_TAG_RESOLUTION_UNIT, EXIF_SHORT, metadata->resolution.unit},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        if (!set_number(&metadata->exif, facts[i], arena, error))
            return false;
    return true;
}

static bool correct_exif(Metadata *metadata, const ImageInfo *info, Arena *arena, Error *error) {
    Exif *exif = &metadata->exif;
    const Number facts[] = {
        {EXIF_MAIN, EXIF_TAG_ORIENTATION, EXIF_SHORT, info->traits.geometry.orientation},
        {EXIF_PHOTO, EXIF_TAG_PIXEL_WIDTH, EXIF_LONG, info->shape.width},
        {EXIF_PHOTO, EXIF_TAG_PIXEL_HEIGHT, EXIF_LONG, info->shape.height},
    };
    for (size_t i = 0; i < COUNT_OF(facts); i++) {
        bool is_pending_turn = facts[i].tag == EXIF_TAG_ORIENTATION && facts[i].value != 1;
        if ((is_pending_turn || exif_find(exif, facts[i].directory, facts[i].tag)) &&
            !set_number(exif, facts[i], arena, error))
            return false;
    }
    if (!image_is_unmoved(info))
        for (size_t i = 0; i < COUNT_OF(position_tags); i++)
            exif_remove(exif, EXIF_PHOTO, position_tags[i]);
    bool has_resolution = exif_find(exif, EXIF_MAIN, EXIF_TAG_X_RESOLUTION) ||
                          exif_find(exif, EXIF_MAIN, EXIF_TAG_Y_RESOLUTION);
    return !has_resolution || metadata_put_resolution_in_exif(metadata, arena, error);
}

bool metadata_shares_hold(const ImageInfo *info) {
    const Placement *placement = &info->traits.geometry.placement;
    return !placement->is_lost && placement->origin[0] == 0 && placement->origin[1] == 0 &&
           fabs(placement->across[0] * info->shape.width - placement->stored_size[0]) < 0.5 &&
           fabs(placement->down[1] * info->shape.height - placement->stored_size[1]) < 0.5;
}

/* Formats without PNG's text have EXIF's tags for the same purposes. */
static bool add_captions(const Metadata *from, Exif *exif, Arena *arena, Error *error) {
    static const uint16_t tags[CAPTION_COUNT] = {[CAPTION_TITLE] = 269,
                                                 [CAPTION_DESCRIPTION] = 270,
                                                 [CAPTION_AUTHOR] = 315,
                                                 [CAPTION_COPYRIGHT] = 33432};
    for (Caption caption = 0; caption < CAPTION_COUNT; caption++) {
        Blob text = from->captions[caption];
        ExifEntry entry = {EXIF_MAIN, tags[caption], EXIF_ASCII, (uint32_t)text.size + 1, text.data};
        if (text.size && !exif_find(exif, EXIF_MAIN, entry.tag) && !exif_set(exif, entry, arena, error))
            return false;
    }
    return true;
}

static bool carry_exif(const Exif *from, const Recipient *recipient, Exif *to, Arena *arena, Error *error) {
    to->big_endian = from->big_endian;
    for (int i = 0; i < from->count; i++)
        if (!exif_set(to, from->entries[i], arena, error))
            return false;
    if (!recipient->keeps_private)
        privacy_clean_exif(to);
    if (!recipient->replaces || !from->maker_note.bytes.size) {
        exif_remove(to, EXIF_MAIN, EXIF_TAG_NOTE_SHIFT);
        exif_remove(to, EXIF_PHOTO, EXIF_TAG_NOTE_SHIFT);
        return true;
    }
    to->maker_note = from->maker_note;
    Blob *bytes = &to->maker_note.bytes;
    if (!blob_copy(bytes, *bytes, arena, error))
        return false;
    previews_blank((unsigned char *)bytes->data, bytes->size);
    return true;
}

static bool carry_descriptions(const Metadata *from, const Recipient *recipient, Metadata *to, Arena *arena,
                               Error *error) {
    if (recipient->replaces && from->passed_over)
        loss_report(recipient->losses, LOSS_OF_NOTES, recipient->name, "%s", from->passed_over);
    if (recipient->replaces && from->exif.is_incomplete)
        loss_report(recipient->losses, LOSS_OF_NOTES, recipient->name,
                    "a maker note or another part of its EXIF that cannot be rewritten");
    to->comment = from->comment;
    /* The formats without a profile have no room for EXIF or IPTC either. */
    if (!recipient->holds.profile)
        return !recipient->holds.lone_xmp || xmp_carry(from->xmp, recipient, &to->xmp, arena, error);
    if (!carry_exif(&from->exif, recipient, &to->exif, arena, error))
        return false;
    bool has_text = recipient->holds.png_chunks
                        ? png_text_carry(from->png_text, recipient, &to->png_text, arena, error)
                        : add_captions(from, &to->exif, arena, error);
    return has_text && iptc_carry(from, recipient, to, arena, error) &&
           xmp_carry(from->xmp, recipient, &to->xmp, arena, error);
}

static void carry_tiff_fields(const Metadata *from, const Recipient *recipient, Metadata *to) {
    bool holds = recipient->holds.tiff_fields;
    to->tiff = from->tiff;
    to->georeferenced = from->georeferenced && holds;
    to->calibrated = from->calibrated && holds && recipient->info->traits.values.fidelity >= VALUES_AVERAGED;
    if (from->georeferenced && !holds)
        loss_report(recipient->losses, LOSS_OF_NOTES, recipient->name,
                    "the GeoTIFF tags, which only TIFF holds");
    if (from->calibrated && !to->calibrated)
        loss_report(recipient->losses, LOSS_OF_EXTRAS, recipient->name,
                    "the values' scale, offset, units and band names, %s",
                    holds ? "which do not hold for the new values" : "which only TIFF holds");
}

bool metadata_carry(const Metadata *from, const Recipient *recipient, Metadata *to, Arena *arena,
                    Error *error) {
    *to = (Metadata){0};
    if (from) {
        carry_tiff_fields(from, recipient, to);
        bool keeps_world =
            from->world && recipient->holds.world && strcmp(from->world, recipient->holds.world) == 0;
        if (from->world && !keeps_world && recipient->shows_colour)
            loss_report(recipient->losses, LOSS_OF_NOTES, recipient->name, "%s", from->world);
        to->resolution = placed_resolution(from->resolution, &recipient->info->traits.geometry.placement);
        if ((!recipient->info->traits.colour.is_srgb && !colour_carry(from, recipient, to, arena, error)) ||
            (!recipient->strip && !carry_descriptions(from, recipient, to, arena, error)))
            return false;
    }
    if (recipient->info->traits.colour.is_srgb)
        colour_unlabel(&to->exif);
    if (recipient->info->traits.geometry.has_given_spacing)
        to->resolution = resolution_of_spacing(&recipient->info->traits.geometry);
    if (recipient->dpi > 0)
        to->resolution = (Resolution){recipient->dpi, recipient->dpi, UNIT_INCH};
    return correct_exif(to, recipient->info, arena, error);
}

bool metadata_means_the_same(const Metadata *a, const Metadata *b) {
    return a->tiff_meaning == b->tiff_meaning && colour_is_the_same(a, b);
}
