#include "formats/tiff/directory.h"

#include <string.h>

#include "base/bytes.h"
#include "base/sizes.h"

bool tiff_fail_truncated(const TiffFile *file, Error *error) {
    return fail(error, "%s: the file is truncated%s", file->input->name,
                file->salvage ? "" : "; --salvage reads what is left");
}

bool tiff_fail_corrupt(const TiffFile *file, const char *cause, Error *error) {
    return fail(error, "%s: corrupt TIFF: %s", file->input->name, cause);
}

bool tiff_fail_unsupported(const TiffFile *file, const char *what, Error *error) {
    return fail(error, "%s: TIFF with %s is not supported", file->input->name, what);
}

static uint64_t load_integer(const unsigned char *bytes, size_t size, bool swapped) {
    return load_unsigned(bytes, size, swapped != HOST_IS_BIG_ENDIAN);
}

static size_t offset_size(const TiffFile *file) {
    return file->big ? 8 : 4;
}

static size_t type_size(unsigned type) {
    if (type >= TYPE_LONG8 && type <= TYPE_LINK8)
        return 8;
    return type == TYPE_LINK ? 4 : exif_type_size(type);
}

static bool is_rational(unsigned type) {
    return type == EXIF_RATIONAL || type == EXIF_SRATIONAL;
}

bool tiff_file_holds(const TiffFile *file, uint64_t position, uint64_t size) {
    return position <= file->input->size && size <= file->input->size - position;
}

static bool stretch_holds(const TiffStretch *stretch, uint64_t position, size_t size) {
    return position >= stretch->position && size_add(position - stretch->position, size) <= stretch->size;
}

static bool read_nearby(const TiffFile *file, uint64_t position, void *to, size_t size, size_t *got,
                        Error *error) {
    TiffNearby *nearby = file->nearby;
    if (!stretch_holds(&nearby->stretches[nearby->latest], position, size))
        nearby->latest = !nearby->latest;
    TiffStretch *stretch = &nearby->stretches[nearby->latest];
    if (!stretch_holds(stretch, position, size)) {
        stretch->position = position;
        if (!input_read_at(file->input, position, stretch->bytes, sizeof stretch->bytes, &stretch->size,
                           error))
            return false;
    }
    *got = size_min(size, stretch->size);
    memcpy(to, stretch->bytes + (position - stretch->position), *got);
    return true;
}

bool tiff_read_bytes(const TiffFile *file, uint64_t position, void *to, size_t size, Error *error) {
    size_t got = 0;
    bool is_small = file->nearby && size <= sizeof file->nearby->stretches->bytes;
    if (!(is_small ? read_nearby(file, position, to, size, &got, error)
                   : input_read_at(file->input, position, to, size, &got, error)))
        return false;
    if (got == size)
        return true;
    tiff_fail_truncated(file, error);
    return false;
}

bool tiff_read_header(TiffFile *file, Error *error) {
    unsigned char header[16];
    if (!tiff_read_bytes(file, 0, header, sizeof header, error))
        return false;
    file->swapped = (header[0] == 'M') != HOST_IS_BIG_ENDIAN;
    file->big = load_integer(header + 2, 2, file->swapped) == MAGIC_BIG;
    file->first_directory = load_integer(header + offset_size(file), offset_size(file), file->swapped);
    return file->first_directory || tiff_fail_corrupt(file, "it has no directory", error);
}

static TiffEntry parse_entry(const TiffFile *file, const unsigned char *bytes, uint64_t position) {
    size_t word = offset_size(file);
    TiffEntry entry = {.tag = load_integer(bytes, 2, file->swapped),
                       .type = load_integer(bytes + 2, 2, file->swapped),
                       .count = load_integer(bytes + 4, word, file->swapped),
                       .position = position + 4 + word};
    memcpy(entry.held, bytes + 4 + word, word);
    if (tiff_entry_bytes(&entry) > word)
        entry.position = load_integer(entry.held, word, file->swapped);
    return entry;
}

bool tiff_read_directory(const TiffFile *file, uint64_t position, TiffDirectory *directory, Error *error) {
    size_t word = offset_size(file), count_size = file->big ? 8 : 2, entry_size = 4 + 2 * word;
    unsigned char bytes[MAX_TIFF_ENTRIES * 20 + 8];
    directory->file = file;
    directory->position = position;
    directory->count = 0;
    directory->tag_bits = 0;
    if (!tiff_read_bytes(file, position, bytes, count_size, error))
        return false;
    uint64_t count = load_integer(bytes, count_size, file->swapped);
    if (count > MAX_TIFF_ENTRIES)
        return tiff_fail_corrupt(file, "a directory has too many entries", error);
    position += count_size;
    if (!tiff_read_bytes(file, position, bytes, count * entry_size + word, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        TiffEntry entry = parse_entry(file, bytes + i * entry_size, position + i * entry_size);
        if (tiff_entry_bytes(&entry))
            directory->entries[directory->count++] = entry;
        directory->tag_bits |= UINT64_C(1) << entry.tag % 64;
    }
    directory->next = load_integer(bytes + count * entry_size, word, file->swapped);
    return true;
}

const TiffEntry *tiff_find(const TiffDirectory *directory, uint16_t tag) {
    if (!(directory->tag_bits >> tag % 64 & 1))
        return NULL;
    for (int i = 0; i < directory->count; i++)
        if (directory->entries[i].tag == tag)
            return &directory->entries[i];
    return NULL;
}

size_t tiff_entry_bytes(const TiffEntry *entry) {
    return size_mul(entry->count, type_size(entry->type));
}

bool tiff_read_values(const TiffFile *file, const TiffEntry *entry, uint64_t first, size_t count, void *to,
                      Error *error) {
    size_t size = type_size(entry->type);
    if (size_add(first, count) > entry->count) {
        tiff_fail_corrupt(file, "a field has too few values", error);
        return false;
    }
    if (tiff_entry_bytes(entry) <= offset_size(file))
        memcpy(to, entry->held + first * size, count * size);
    else if (!tiff_read_bytes(file, size_add(entry->position, size_mul(first, size)), to, count * size,
                              error))
        return false;
    if (file->swapped)
        swap_bytes(to, count * size, is_rational(entry->type) ? 4 : size);
    return true;
}

bool tiff_read_integers(const TiffFile *file, const TiffEntry *entry, uint64_t first, size_t count,
                        uint64_t *to, Error *error) {
    if (is_rational(entry->type) || entry->type == EXIF_FLOAT || entry->type == EXIF_DOUBLE) {
        tiff_fail_corrupt(file, "a field that counts something holds a fraction", error);
        return false;
    }
    if (!tiff_read_values(file, entry, first, count, to, error))
        return false;
    size_t size = type_size(entry->type);
    for (size_t i = count; i-- > 0;)
        to[i] = load_integer((const unsigned char *)to + i * size, size, false);
    return true;
}

uint64_t tiff_integer(const TiffDirectory *directory, uint16_t tag, uint64_t otherwise, Error *error) {
    const TiffEntry *entry = tiff_find(directory, tag);
    uint64_t value = 0;
    return entry && tiff_read_integers(directory->file, entry, 0, 1, &value, error) ? value : otherwise;
}

void tiff_text_start(const TiffDirectory *directory, uint16_t tag, char *text, size_t capacity) {
    const TiffEntry *entry = tiff_find(directory, tag);
    size_t length = entry && type_size(entry->type) == 1 ? size_min(entry->count, capacity - 1) : 0;
    if (length && !tiff_read_values(directory->file, entry, 0, length, text, &(Error){0}))
        length = 0;
    text[length] = 0;
}
