#include "formats/deflate/deflate.h"

#include <stdlib.h>

#include "base/sizes.h"

static void advance(InflateBuffers *buffers, const unsigned char *in, unsigned char *out) {
    *buffers = (InflateBuffers){in, buffers->in_size - (size_t)(in - buffers->in), out,
                                buffers->out_size - (size_t)(out - buffers->out)};
}

#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>

struct Inflater {
    struct inflate_state state;
};
_Static_assert(sizeof(Inflater) <= INFLATER_MEMORY, "INFLATER_MEMORY is too small");

Inflater *inflater_new(void) {
    Inflater *inflater = malloc(sizeof *inflater);
    if (inflater)
        inflater_reset(inflater);
    return inflater;
}

void inflater_reset(Inflater *inflater) {
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = ISAL_ZLIB;
}

void inflater_reset_for_gzip(Inflater *inflater) {
    isal_inflate_init(&inflater->state);
    inflater->state.crc_flag = ISAL_GZIP;
}

void inflater_free(Inflater *inflater) {
    free(inflater);
}

InflateStatus inflater_unpack(Inflater *inflater, InflateBuffers *buffers) {
    struct inflate_state *state = &inflater->state;
    state->next_in = (uint8_t *)buffers->in;
    state->avail_in = (uint32_t)size_min(buffers->in_size, INT32_MAX);
    state->next_out = buffers->out;
    state->avail_out = (uint32_t)size_min(buffers->out_size, INT32_MAX);
    if (isal_inflate(state) != ISAL_DECOMP_OK)
        return INFLATE_CORRUPT;
    advance(buffers, state->next_in, state->next_out);
    return state->block_state == ISAL_BLOCK_FINISH ? INFLATE_END : INFLATE_MORE;
}

#else
#define ZLIB_CONST
#include <zlib.h>

struct Inflater {
    z_stream stream;
};

Inflater *inflater_new(void) {
    Inflater *inflater = calloc(1, sizeof *inflater);
    if (inflater && inflateInit2(&inflater->stream, MAX_WBITS) == Z_OK)
        return inflater;
    free(inflater);
    return NULL;
}

void inflater_reset(Inflater *inflater) {
    inflateReset2(&inflater->stream, MAX_WBITS);
}

void inflater_reset_for_gzip(Inflater *inflater) {
    enum { GZIP_WRAPPER = 16 };
    inflateReset2(&inflater->stream, MAX_WBITS + GZIP_WRAPPER);
}

void inflater_free(Inflater *inflater) {
    if (inflater)
        inflateEnd(&inflater->stream);
    free(inflater);
}

InflateStatus inflater_unpack(Inflater *inflater, InflateBuffers *buffers) {
    z_stream *stream = &inflater->stream;
    stream->next_in = buffers->in;
    stream->avail_in = (uInt)size_min(buffers->in_size, INT32_MAX);
    stream->next_out = buffers->out;
    stream->avail_out = (uInt)size_min(buffers->out_size, INT32_MAX);
    int status = inflate(stream, Z_NO_FLUSH);
    advance(buffers, stream->next_in, stream->next_out);
    if (status == Z_STREAM_END)
        return INFLATE_END;
    if (status == Z_MEM_ERROR)
        return INFLATE_OUT_OF_MEMORY;
    return status == Z_OK || status == Z_BUF_ERROR ? INFLATE_MORE : INFLATE_CORRUPT;
}
#endif
