/* The TIFF structure that holds EXIF inside other formats. */
#include "metadata/exif.h"

#include "base/bytes.h"
#include "base/sizes.h"

enum { HEADER_SIZE = 8, ENTRY_SIZE = 12, INLINE_SIZE = 4, TIFF_MAGIC = 42 };

/* The entry that leads to each directory. A parent always comes before its children. */
static const struct {
    ExifDirectory parent;
    uint16_t tag;
} links[EXIF_DIRECTORY_COUNT] = {
    [EXIF_PHOTO] = {EXIF_MAIN, 0x8769},
    [EXIF_GPS] = {EXIF_MAIN, 0x8825},
    [EXIF_INTEROP] = {EXIF_PHOTO, 0xa005},
};

static void store(unsigned char *to, int size, uint32_t value, bool big_endian) {
    for (int i = 0; i < size; i++)
        to[big_endian ? size - 1 - i : i] = (unsigned char)(value >> 8 * i);
}

static size_t value_bytes(const ExifEntry *entry) {
    return size_mul(entry->count, exif_type_size(entry->type));
}

/* Between the native byte order and the blob's, either way. */
static void reorder(unsigned char *values, const ExifEntry *entry, bool big_endian) {
    if (big_endian == HOST_IS_BIG_ENDIAN)
        return;
    size_t unit =
        entry->type == EXIF_RATIONAL || entry->type == EXIF_SRATIONAL ? 4 : exif_type_size(entry->type);
    swap_bytes(values, value_bytes(entry), unit);
}

typedef struct {
    Exif *exif;
    Blob blob;
    size_t offsets[EXIF_DIRECTORY_COUNT]; /* 0 until a link is met */
    size_t allowance; /* bytes of values yet to copy: entries that share their values cannot multiply them */
} Parser;

static bool parse_entry(Parser *parser, ExifDirectory directory, const unsigned char *at, Arena *arena,
                        Error *error) {
    bool big_endian = parser->exif->big_endian;
    ExifEntry entry = {directory, (uint16_t)load_unsigned(at, 2, big_endian),
                       load_unsigned(at + 2, 2, big_endian), load_unsigned(at + 4, 4, big_endian), at + 8};
    size_t offset = load_unsigned(at + 8, 4, big_endian), size = value_bytes(&entry);
    for (ExifDirectory child = EXIF_PHOTO; child < EXIF_DIRECTORY_COUNT; child++)
        if (links[child].parent == directory && links[child].tag == entry.tag)
            parser->offsets[child] = offset;
    if (size == 0 || size > parser->allowance)
        return true;
    if (size > INLINE_SIZE) {
        if (size_add(offset, size) > parser->blob.size)
            return true;
        entry.values = parser->blob.data + offset;
    }
    parser->allowance -= size;
    if (!exif_set(parser->exif, entry, arena, error))
        return false;
    const ExifEntry *copy = exif_find(parser->exif, directory, entry.tag);
    if (copy)
        reorder((unsigned char *)copy->values, copy, big_endian);
    return true;
}

bool exif_parse(Exif *exif, Blob blob, Arena *arena, Error *error) {
    if (blob.size < HEADER_SIZE || (memcmp(blob.data, "II*\0", 4) != 0 && memcmp(blob.data, "MM\0*", 4) != 0))
        return true;
    exif->big_endian = blob.data[0] == 'M';
    Parser parser = {exif, blob, {load_unsigned(blob.data + 4, 4, exif->big_endian)}, size_mul(blob.size, 2)};
    for (ExifDirectory directory = 0; directory < EXIF_DIRECTORY_COUNT; directory++) {
        size_t offset = parser.offsets[directory];
        if (offset < HEADER_SIZE || offset > blob.size - 2)
            continue;
        size_t count = size_min(load_unsigned(blob.data + offset, 2, exif->big_endian),
                                (blob.size - offset - 2) / ENTRY_SIZE);
        for (size_t i = 0; i < count; i++)
            if (!parse_entry(&parser, directory, blob.data + offset + 2 + i * ENTRY_SIZE, arena, error))
                return false;
    }
    return true;
}

typedef struct {
    const Exif *exif;
    unsigned char *data;
    uint32_t counts[EXIF_DIRECTORY_COUNT], offsets[EXIF_DIRECTORY_COUNT];
    size_t values_end;
} Builder;

/* Directories come first and values after them. Returns the whole size. */
static size_t lay_out(Builder *builder) {
    size_t values_size = 0;
    for (int i = 0; i < builder->exif->count; i++) {
        const ExifEntry *entry = &builder->exif->entries[i];
        builder->counts[entry->directory]++;
        if (value_bytes(entry) > INLINE_SIZE)
            values_size = size_add(values_size, size_round_up(value_bytes(entry), 2));
    }
    for (int child = EXIF_DIRECTORY_COUNT - 1; child > EXIF_MAIN; child--)
        builder->counts[links[child].parent] += builder->counts[child] > 0;
    builder->values_end = HEADER_SIZE;
    for (int directory = 0; directory < EXIF_DIRECTORY_COUNT; directory++) {
        builder->offsets[directory] = (uint32_t)builder->values_end;
        if (builder->counts[directory])
            builder->values_end += 2 + builder->counts[directory] * ENTRY_SIZE + 4;
    }
    return size_add(builder->values_end, values_size);
}

/* Inserts the entry among the `filled` ones of its directory, which stay sorted by tag. */
static void build_entry(Builder *builder, const ExifEntry *entry, uint32_t filled) {
    bool big_endian = builder->exif->big_endian;
    unsigned char *directory = builder->data + builder->offsets[entry->directory];
    unsigned char *at = directory + 2 + filled * ENTRY_SIZE;
    for (; at > directory + 2 && load_unsigned(at - ENTRY_SIZE, 2, big_endian) > entry->tag; at -= ENTRY_SIZE)
        memcpy(at, at - ENTRY_SIZE, ENTRY_SIZE);
    store(directory, 2, filled + 1, big_endian);
    store(at, 2, entry->tag, big_endian);
    store(at + 2, 2, entry->type, big_endian);
    store(at + 4, 4, entry->count, big_endian);
    size_t size = value_bytes(entry);
    unsigned char *values = size > INLINE_SIZE ? builder->data + builder->values_end : at + 8;
    store(at + 8, 4, size > INLINE_SIZE ? (uint32_t)builder->values_end : 0, big_endian);
    memcpy(values, entry->values, size);
    reorder(values, entry, big_endian);
    if (size > INLINE_SIZE)
        builder->values_end += size_round_up(size, 2);
}

bool exif_build(const Exif *exif, Blob *blob, Arena *arena, Error *error) {
    *blob = (Blob){0};
    if (exif->count == 0)
        return true;
    Builder builder = {exif};
    size_t size = lay_out(&builder);
    builder.data = size <= INT32_MAX ? arena_alloc(arena, size, 1) : NULL;
    if (!builder.data)
        return fail_memory(error);
    memset(builder.data, exif->big_endian ? 'M' : 'I', 2);
    store(builder.data + 2, 2, TIFF_MAGIC, exif->big_endian);
    store(builder.data + 4, 4, HEADER_SIZE, exif->big_endian);
    uint32_t filled[EXIF_DIRECTORY_COUNT] = {0};
    for (int i = 0; i < exif->count; i++)
        build_entry(&builder, &exif->entries[i], filled[exif->entries[i].directory]++);
    for (int child = EXIF_PHOTO; child < EXIF_DIRECTORY_COUNT; child++) {
        ExifEntry link = {links[child].parent, links[child].tag, EXIF_LONG, 1, &builder.offsets[child]};
        if (builder.counts[child])
            build_entry(&builder, &link, filled[link.directory]++);
    }
    *blob = (Blob){builder.data, size};
    return true;
}
