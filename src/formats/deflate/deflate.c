/* Each call packs its data alone, with no history from the last, and ends on a whole byte. So threads can
 * pack the pieces of one stream in any order, and their bytes do not depend on which thread had which.
 * Joined, they are one valid stream, as in pigz; its Adler-32 is combined from those of the pieces. */
#include "formats/deflate/deflate.h"

#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>
#ifdef HAVE_ISAL
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#endif

#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/deflate/repeats.h"
#include "os/library.h"

// clang-format off
#define EACH_ZLIB_FUNCTION(X) \
    X(adler32_combine) X(crc32_combine) X(deflate) X(deflateEnd) X(deflateInit2_) X(deflateReset)
// clang-format on

typedef struct {
    EACH_ZLIB_FUNCTION(LIBRARY_MEMBER)
} Zlib;

#ifdef LIBZLIB_SONAME
LOADED_LIBRARY(library, Zlib, zlib, EACH_ZLIB_FUNCTION, LIBZLIB_SONAME, "writing PNG and gzip files");
#else
LINKED_LIBRARY(library, Zlib, zlib, EACH_ZLIB_FUNCTION);
#endif

bool zlib_load(const char *file, Error *error) {
    return library_load(&library, file, "writing it needs zlib", error);
}

/* The macro deflateInit2() calls this name. */
#define deflateInit2_ zlib.deflateInit2_

enum { ZLIB_MEMORY_LEVEL = 8 };

struct Deflater {
    z_stream stream; /* unless `isal` is set */
    struct IsalDeflater *isal;
    bool tries_repeats;
};

#ifdef HAVE_ISAL
struct IsalDeflater {
    struct isal_zstream stream;
    uint8_t work[ISAL_DEF_LVL1_DEFAULT];
};
_Static_assert(sizeof(struct IsalDeflater) < DEFLATER_MEMORY, "DEFLATER_MEMORY is too small");

/* With no history, ISA-L 2.30 hashes its own address in place of the first bytes, which shows in its output.
 * So those bytes go as a stored block, and become the history of the rest. */
static size_t deflate_with_isal(struct IsalDeflater *isal, bool last, const unsigned char *from, size_t size,
                                unsigned char *to, size_t room) {
    enum { OPENING = 8, STORED_HEAD = 5 };
    size_t opening = size_min(size, OPENING);
    const unsigned char head[STORED_HEAD] = {last && opening == size, opening, 0, ~opening, 0xff};
    memcpy(to, head, STORED_HEAD);
    memcpy(to + STORED_HEAD, from, opening);
    if (opening == size)
        return STORED_HEAD + size;
    struct isal_zstream *stream = &isal->stream;
    isal_deflate_init(stream);
    stream->level = 1;
    stream->level_buf = isal->work;
    stream->level_buf_size = sizeof isal->work;
    stream->flush = last ? NO_FLUSH : FULL_FLUSH;
    stream->end_of_stream = last;
    stream->next_in = (uint8_t *)from + opening;
    stream->avail_in = (uint32_t)(size - opening);
    stream->next_out = to + STORED_HEAD + opening;
    stream->avail_out = (uint32_t)(room - STORED_HEAD - opening);
    bool done = isal_deflate_set_dict(stream, (uint8_t *)from, (uint32_t)opening) == COMP_OK &&
                isal_deflate(stream) == COMP_OK && stream->avail_in == 0 && stream->avail_out > 0;
    return done ? (size_t)(stream->next_out - to) : 0;
}
#endif

static bool start_deflater(Deflater *deflater, DeflateEffort effort) {
    deflater->tries_repeats = effort == DEFLATE_FAST;
#ifdef HAVE_ISAL
    if (effort == DEFLATE_FAST || effort == DEFLATE_FAST_SEARCHED) {
        deflater->isal = malloc(sizeof *deflater->isal);
        return deflater->isal;
    }
#endif
    /* The best is for PNG's filtered rows, on which zlib's last level takes far longer for next to nothing.
     */
    static const int levels[] = {
        [DEFLATE_STORE] = 0, [DEFLATE_FAST] = 1, [DEFLATE_FAST_SEARCHED] = 1, [DEFLATE_BEST] = 8};
    return deflateInit2(&deflater->stream, levels[effort], Z_DEFLATED, -MAX_WBITS, ZLIB_MEMORY_LEVEL,
                        effort == DEFLATE_BEST ? Z_FILTERED : Z_DEFAULT_STRATEGY) == Z_OK;
}

Deflater *deflater_new(DeflateEffort effort) {
    Deflater *deflater = calloc(1, sizeof *deflater);
    if (deflater && start_deflater(deflater, effort))
        return deflater;
    free(deflater);
    return NULL;
}

void deflater_free(Deflater *deflater) {
    if (!deflater)
        return;
    if (!deflater->isal)
        zlib.deflateEnd(&deflater->stream);
    free(deflater->isal);
    free(deflater);
}

/* Both libraries store what they cannot shrink, at five bytes a block. */
size_t deflate_bound(size_t size) {
    return size_add(size, size / 256 + 512);
}

static size_t deflate_matches(Deflater *deflater, bool last, const void *from, size_t size, void *to,
                              size_t room) {
#ifdef HAVE_ISAL
    if (deflater->isal)
        return deflate_with_isal(deflater->isal, last, from, size, to, room);
#endif
    z_stream *stream = &deflater->stream;
    zlib.deflateReset(stream);
    stream->next_in = from;
    stream->avail_in = (uInt)size;
    stream->next_out = to;
    stream->avail_out = (uInt)room;
    int status = zlib.deflate(stream, last ? Z_FINISH : Z_SYNC_FLUSH);
    /* With no room left, zlib may still hold some of its output. */
    bool is_complete = status == (last ? Z_STREAM_END : Z_OK) && stream->avail_out > 0;
    return is_complete ? stream->total_out : 0;
}

/* Tries both ways on a sample from the middle, and keeps the search if going without would cost a twelfth
 * more. A nearly blank sample says nothing of the rest, so then the search is kept too. So it is for data
 * under eight times the sample, where the trial would cost more than it can save. */
static bool matches_would_pay(Deflater *deflater, const unsigned char *from, size_t size, void *to,
                              size_t room) {
    enum { TRIAL_SIZE = 12 << 10 };
    if (!deflater->tries_repeats || size < (size_t)8 * TRIAL_SIZE)
        return true;
    const unsigned char *sample = from + size / 2;
    size_t with = deflate_matches(deflater, true, sample, TRIAL_SIZE, to, room);
    return with < TRIAL_SIZE / 20 || deflate_repeats(sample, TRIAL_SIZE, to, room, true) > with + with / 12;
}

static size_t deflate_blocks(Deflater *deflater, bool last, const void *from, size_t size, void *to) {
    size_t room = deflate_bound(size) - ZLIB_HEADER_SIZE - ZLIB_TRAILER_SIZE;
    size_t written = 0;
    if (!matches_would_pay(deflater, from, size, to, room))
        written = deflate_repeats(from, size, to, room, last);
    /* Data that outgrew the room without a search goes to the library too, which can store it. */
    return written ? written : deflate_matches(deflater, last, from, size, to, room);
}

size_t deflater_pack(Deflater *deflater, DeflateFraming framing, const void *from, size_t size, void *to) {
    if (framing != DEFLATE_ZLIB)
        return deflate_blocks(deflater, framing == DEFLATE_LAST_PIECE, from, size, to);
    unsigned char *blocks = (unsigned char *)to + ZLIB_HEADER_SIZE;
    size_t written = deflate_blocks(deflater, true, from, size, blocks);
    if (written == 0)
        return 0;
    store_be16(to, ZLIB_HEADER);
    store_be32(blocks + written, checksum_adler(1, from, size));
    return ZLIB_HEADER_SIZE + written + ZLIB_TRAILER_SIZE;
}

uint32_t checksum_adler(uint32_t so_far, const void *data, size_t size) {
#ifdef HAVE_ISAL
    return isal_adler32(so_far, data, size);
#else
    return size ? (uint32_t)adler32_z(so_far, data, size) : so_far;
#endif
}

uint32_t checksum_crc_join(uint32_t first, uint32_t second, size_t second_size) {
    return (uint32_t)zlib.crc32_combine(first, second, (z_off_t)second_size);
}

uint32_t checksum_adler_join(uint32_t first, uint32_t second, size_t second_size) {
    return (uint32_t)zlib.adler32_combine(first, second, (z_off_t)second_size);
}

uint32_t checksum_crc(uint32_t so_far, const void *data, size_t size) {
#ifdef HAVE_ISAL
    return crc32_gzip_refl(so_far, data, size);
#else
    return size ? (uint32_t)crc32_z(so_far, data, size) : so_far;
#endif
}
