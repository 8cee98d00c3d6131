#include "formats/bmp/dib.h"

#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/samples.h"
#include "base/sizes.h"
#include "formats/codec.h"

static bool is_windows_header(uint32_t size) {
    return size == DIB_INFO_SIZE || size == 52 || size == 56 || size == DIB_V4_SIZE || size == DIB_V5_SIZE;
}

/* OS/2's second version may end after any field, and the rest then count as 0. */
static void read_fields(Dib *dib, Blob head) {
    uint8_t fields[DIB_V5_SIZE] = {0};
    memcpy(fields, head.data, dib->size);
    if (dib->size == DIB_CORE_SIZE) {
        *dib = (Dib){load_le16(fields + 4), load_le16(fields + 6), .bits = (int)load_le16(fields + 10),
                     .size = dib->size};
        return;
    }
    int64_t height = (int32_t)load_le32(fields + DIB_HEIGHT);
    dib->width = (int32_t)load_le32(fields + DIB_WIDTH);
    dib->height = llabs(height);
    dib->is_top_down = height < 0;
    dib->bits = (int)load_le16(fields + DIB_BITS);
    dib->coding = (DibCoding)load_le32(fields + DIB_CODING);
    for (size_t axis = 0; axis < 2; axis++)
        dib->resolution[axis] = load_le32(fields + DIB_RESOLUTION + 4 * axis);
    if (memcmp(fields + DIB_COLOUR_SPACE, "DEBM", 4) == 0) {
        dib->profile_at = load_le32(fields + DIB_PROFILE);
        dib->profile_size = load_le32(fields + DIB_PROFILE + 4);
    }
}

static bool is_known_coding(const Dib *dib) {
    int bits = dib->bits;
    if (dib->coding == DIB_FIELDS || dib->coding == DIB_ALPHA_FIELDS)
        return (bits == 16 || bits == 32) && is_windows_header((uint32_t)dib->size);
    if (dib_has_runs(dib))
        return bits == (dib->coding == DIB_RLE8 ? 8 : 4);
    return dib->coding == DIB_PLAIN &&
           (bits == 1 || bits == 2 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32);
}

/* They lie at one place, within a long header or after a short one. False if the head ends first. */
static bool read_masks(Dib *dib, Blob head) {
    static const uint32_t fives[] = {0x7c00, 0x3e0, 0x1f, 0}, eights[] = {0xff0000, 0xff00, 0xff, 0xff000000};
    if (dib->coding == DIB_PLAIN) {
        memcpy(dib->masks, dib->bits == 16 ? fives : eights, (dib->bits == 24 ? 3 : 4) * sizeof *dib->masks);
        return true;
    }
    size_t count = dib->coding == DIB_ALPHA_FIELDS || dib->size >= DIB_MASKS + sizeof dib->masks ? 4 : 3;
    dib->size = size_max(dib->size, DIB_MASKS + 4 * count);
    for (size_t i = 0; i < count && head.size >= dib->size; i++)
        dib->masks[i] = load_le32(head.data + DIB_MASKS + 4 * i);
    return head.size >= dib->size;
}

/* False if the head ends first. */
static bool read_palette(Dib *dib, Blob head, Arena *arena, Error *error) {
    uint32_t most = 1U << dib->bits,
             count = dib->size >= DIB_COLOURS + 4 ? load_le32(head.data + DIB_COLOURS) : 0;
    size_t entry_size = dib->size == DIB_CORE_SIZE ? 3 : 4;
    count = count == 0 || count > most ? most : count;
    const uint8_t *entry = head.data + dib->size;
    dib->size += count * entry_size;
    if (head.size < dib->size)
        return false;
    if (!(dib->palette = palette_new(arena, (int)count, dib->bits)))
        return fail_memory(error);
    for (uint32_t i = 0; i < count; i++, entry += entry_size)
        for (int channel = 0; channel < 3; channel++)
            dib->palette->colours[i][channel] = (uint16_t)(257 * entry[2 - channel]);
    return true;
}

bool dib_parse(Dib *dib, Blob head, const char *name, Arena *arena, Error *error) {
    enum { SHORTEST_OS2_HEADER = 16, LONGEST_OS2_HEADER = 64 };
    *dib = (Dib){.size = head.size >= 4 ? load_le32(head.data) : DIB_INFO_SIZE};
    bool is_os2 =
        dib->size == DIB_CORE_SIZE || (dib->size >= SHORTEST_OS2_HEADER && dib->size <= LONGEST_OS2_HEADER);
    if (!is_os2 && !is_windows_header((uint32_t)dib->size))
        return fail(error, "%s: the bitmap is corrupt: its header has %zu bytes", name, dib->size);
    if (head.size < dib->size)
        return fail(error, "%s: " CAUSE_TRUNCATED, name);
    read_fields(dib, head);
    if (dib->width < 1 || dib->height < 1)
        return fail(error, "%s: the image is empty", name);
    if (!is_known_coding(dib))
        return fail(error, "%s: a bitmap of %d bits with compression %u is not supported; convert it to PNG",
                    name, dib->bits, (unsigned)dib->coding);
    return (dib->bits <= 8 ? read_palette(dib, head, arena, error) : read_masks(dib, head)) ||
           fail(error, "%s: " CAUSE_TRUNCATED, name);
}

SampleType dib_sample_type(const Dib *dib) {
    for (int channel = 0; channel < 4; channel++)
        if (__builtin_popcount(dib->masks[channel]) > 8)
            return SAMPLE_U16;
    return SAMPLE_U8;
}

/* A field that is one whole byte is only copied. */
static void take_field(const Dib *dib, const uint8_t *row, void *pixels, int channel, int channels,
                       SampleType type) {
    uint32_t mask = dib->masks[channel];
    int shift = mask ? __builtin_ctz(mask) : 0;
    size_t size = (size_t)dib->bits / 8, width = (size_t)dib->width;
    if (type == SAMPLE_U8 && mask >> shift == UINT8_MAX && shift % 8 == 0 && shift < dib->bits) {
        for (size_t x = 0; x < width; x++)
            ((uint8_t *)pixels)[x * channels + channel] = row[x * size + shift / 8];
        return;
    }
    double scale = mask ? sample_white(type) / (mask >> shift) : 0;
    for (size_t x = 0; x < width; x++) {
        uint64_t field = (load_unsigned(row + x * size, size, false) & mask) >> shift;
        sample_put(pixels, x * channels + channel, type, (float)(int)((double)field * scale + 0.5));
    }
}

void dib_colours(const Dib *dib, const uint8_t *row, void *pixels, int channels, SampleType type) {
    for (int channel = 0; channel < channels; channel++) {
        if (!dib->palette)
            take_field(dib, row, pixels, channel, channels, type);
        for (size_t x = 0; dib->palette && x < (size_t)dib->width; x++)
            ((uint8_t *)pixels)[x * channels + channel] =
                palette_byte(dib->palette, dib_index(row, x, dib->bits), channel);
    }
}

bool dib_uses_alpha(const Dib *dib, const uint8_t *rows, size_t count) {
    size_t size = (size_t)dib->bits / 8;
    for (size_t y = 0; dib->masks[3] && y < count; y++, rows += dib_row_bytes(dib->width, dib->bits))
        for (size_t x = 0; x < (size_t)dib->width; x++)
            if (load_unsigned(rows + x * size, size, false) & dib->masks[3])
                return true;
    return false;
}

/* Runs are pairs of bytes: a count and a pattern. A count of 0 says that the second is a command. */
bool dib_unpack_runs(const Dib *dib, Blob runs, uint8_t *indices) {
    enum { END_OF_ROW, END_OF_IMAGE, JUMP };
    int64_t x = 0, y = 0;
    for (size_t at = 0; at + 2 <= runs.size && y < dib->height;) {
        int count = runs.data[at], command = count == 0 ? runs.data[at + 1] : -1;
        const uint8_t *pattern = runs.data + at + 1;
        size_t period = 8 / (size_t)dib->bits;
        at += 2;
        if (command == END_OF_IMAGE)
            return true;
        if (command == END_OF_ROW) {
            x = 0;
            y++;
        } else if (command >= JUMP) {
            pattern = runs.data + at;
            at += command == JUMP ? 2 : (size_t)ceil_div(command * dib->bits, 16) * 2;
            if (at > runs.size)
                return false;
            x += command == JUMP ? pattern[0] : 0;
            y += command == JUMP ? pattern[1] : 0;
            count = command == JUMP ? 0 : command;
            period = (size_t)command;
        }
        for (size_t i = 0; i < (size_t)count && x < dib->width; i++, x++)
            indices[y * dib->width + x] = dib_index(pattern, i % period, dib->bits);
    }
    return y >= dib->height || (y == dib->height - 1 && x >= dib->width);
}
