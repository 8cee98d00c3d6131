#include "metadata/iptc.h"

#include "base/bytes.h"
#include "base/sizes.h"

enum { RESOURCE_IPTC = 0x0404, RESOURCE_CLIPPING_PATH = 0x0bb7, RESOURCE_HEAD_SIZE = 12 };
enum { RECORD_MARK = 0x1c, RECORD_HEAD_SIZE = 5, LONG_LENGTH = 0x8000 };

/* A resource is a signature, a number, a counted name, a length and the content; name and content are padded
 * to even sizes. */
PhotoshopResources photoshop_parse(Blob resources) {
    PhotoshopResources found = {0};
    for (size_t at = 0; at + RESOURCE_HEAD_SIZE <= resources.size;) {
        const unsigned char *head = resources.data + at;
        at += 6 + size_round_up(1 + (size_t)head[6], 2) + 4;
        if (at > resources.size || load_be32(resources.data + at - 4) > resources.size - at)
            break;
        Blob content = {resources.data + at, load_be32(resources.data + at - 4)};
        unsigned number = memcmp(head, "8BIM", 4) == 0 ? load_be16(head + 4) : 0;
        if (number == RESOURCE_IPTC && !found.iptc.size)
            found.iptc = content;
        found.has_clipping_path |= number == RESOURCE_CLIPPING_PATH;
        at += size_round_up(content.size, 2);
    }
    return found;
}

bool photoshop_wrap(Blob iptc, Blob *resources, Arena *arena, Error *error) {
    unsigned char head[RESOURCE_HEAD_SIZE] = "8BIM";
    store_be16(head + 4, RESOURCE_IPTC);
    store_be32(head + 8, (uint32_t)iptc.size);
    *resources = (Blob){0};
    if (iptc.size && !blob_join(resources, (Blob){head, sizeof head}, iptc, arena, error))
        return false;
    resources->size += iptc.size % 2; /* the NUL after the copy pads it */
    return true;
}

/* The record at the start of `rest`, with its head; 0 if there is none. */
static size_t record_size(Blob rest) {
    if (rest.size < RECORD_HEAD_SIZE || rest.data[0] != RECORD_MARK)
        return 0;
    size_t length = load_be16(rest.data + 3), digits = length & LONG_LENGTH ? length - LONG_LENGTH : 0;
    if (digits > sizeof(uint32_t) || RECORD_HEAD_SIZE + digits > rest.size)
        return 0;
    if (length & LONG_LENGTH)
        length = digits + load_unsigned(rest.data + RECORD_HEAD_SIZE, digits, true);
    return length <= rest.size - RECORD_HEAD_SIZE ? RECORD_HEAD_SIZE + length : 0;
}

static bool holds_picture(int record, int field) {
    enum { APPLICATION = 2, RASTERISED_CAPTION = 125, FIRST_PREVIEW = 200, LAST_PREVIEW = 202, OBJECT = 8 };
    return record == OBJECT || (record == APPLICATION && (field == RASTERISED_CAPTION ||
                                                          (field >= FIRST_PREVIEW && field <= LAST_PREVIEW)));
}

bool iptc_carry(Blob from, Blob *to, Arena *arena, Error *error) {
    *to = (Blob){0};
    if (!from.size)
        return true;
    unsigned char *kept = arena_alloc(arena, from.size + sizeof(uint32_t), 1);
    if (!kept)
        return fail_memory(error);
    to->data = kept;
    for (size_t size; (size = record_size(from)); from = (Blob){from.data + size, from.size - size}) {
        if (holds_picture(from.data[1], from.data[2]))
            continue;
        memcpy(kept + to->size, from.data, size);
        to->size += size;
    }
    return true;
}
