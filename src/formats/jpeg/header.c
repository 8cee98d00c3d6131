/* Metadata into marker segments. */
#include <math.h>

#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/jpeg/segments.h"
#include "metadata/iptc.h"

enum { MAX_ICC_SEGMENTS = 255 };

static bool write_segment(const Writer *writer, int marker, const char *what, Blob prefix, Blob content,
                          Error *error) {
    if (content.size == 0)
        return true;
    if (content.size > MAX_SEGMENT_SIZE - prefix.size) {
        warning(&writer->options.warnings, "%s: the %s is dropped, since JPEG holds only 64 KB of it",
                writer->name, what);
        return true;
    }
    unsigned char head[4] = {0xff, (unsigned char)marker};
    store_be16(head + 2, (unsigned)(2 + prefix.size + content.size));
    return output_append(writer->output, head, sizeof head, error) &&
           output_append(writer->output, prefix.data, prefix.size, error) &&
           output_append(writer->output, content.data, content.size, error);
}

/* JFIF holds whole numbers: inches are finer, unless the figure is whole in centimetres or too large. */
static bool write_jfif(const Writer *writer, Error *error) {
    Resolution resolution = writer->metadata.resolution;
    uint32_t whole[2] = {1, 1};
    bool metric = resolution.unit == UNIT_CENTIMETRE && resolution.x == floor(resolution.x);
    unsigned char content[9] = {1, 2, JFIF_NO_UNIT};
    if (!metric && resolution_whole(resolution, 0.0254, UINT16_MAX, whole))
        content[2] = resolution.unit == UNIT_NONE ? JFIF_NO_UNIT : JFIF_INCH;
    else if (resolution_whole(resolution, 0.01, UINT16_MAX, whole))
        content[2] = JFIF_CENTIMETRE;
    store_be16(content + 3, whole[0]);
    store_be16(content + 5, whole[1]);
    /* The marker means gray or YCbCr, but is the usual place for a CMYK file's resolution too. */
    if (writer->info.traits.colour == COLOUR_CMYK && content[2] == JFIF_NO_UNIT)
        return true;
    return write_segment(writer, JPEG_APP0, "", BLOB_OF("JFIF\0"), (Blob){content, sizeof content}, error);
}

static bool write_profile(const Writer *writer, Blob icc, Error *error) {
    unsigned char prefix[14] = "ICC_PROFILE"; /* then a NUL, the segment's number, and their count */
    size_t room = MAX_SEGMENT_SIZE - sizeof prefix, count = size_round_up(icc.size, room) / room;
    if (count > MAX_ICC_SEGMENTS) {
        warning(&writer->options.warnings, "%s: the profile is dropped, since JPEG holds only 16 MB of it",
                writer->name);
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        prefix[12] = (unsigned char)(i + 1);
        prefix[13] = (unsigned char)count;
        Blob part = {icc.data + i * room, size_min(room, icc.size - i * room)};
        if (!write_segment(writer, APP_ICC, "", (Blob){prefix, sizeof prefix}, part, error))
            return false;
    }
    return true;
}

bool jpeg_write_start(const Writer *writer, Error *error) {
    const Metadata *metadata = &writer->metadata;
    Arena arena = {0};
    Blob exif, resources;
    bool written =
        output_append(writer->output, "\xff\xd8", 2, error) && write_jfif(writer, error) &&
        exif_build(&metadata->exif, &exif, &arena, error) &&
        write_segment(writer, APP_EXIF, "EXIF", BLOB_OF(EXIF_PREFIX), exif, error) &&
        write_segment(writer, APP_EXIF, "XMP", BLOB_OF(XMP_PREFIX), metadata->xmp, error) &&
        write_profile(writer, metadata->icc, error) &&
        photoshop_wrap(metadata->iptc, &resources, &arena, error) &&
        write_segment(writer, APP_PHOTOSHOP, "IPTC", BLOB_OF(PHOTOSHOP_PREFIX), resources, error) &&
        write_segment(writer, JPEG_COM, "comment", (Blob){0}, metadata->comment, error);
    arena_free(&arena);
    return written;
}
