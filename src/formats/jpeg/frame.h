/* The layout of an ordinary JPEG: gray, or YCbCr as 4:4:4, 4:2:2 or 4:2:0. Other kinds are libjpeg's alone.
 */
#pragma once

#include "base/buffer.h"
#include "formats/jpeg/library.h"

enum { MOST_MCU_BLOCKS = 6 };

typedef struct {
    int width, height, components;
    int across, down; /* luma blocks in an MCU, the unit of coding; each chroma has one, after them */
    int blocks;
    int mcus_across, mcu_rows;
} Frame;

/* After the header was read. */
bool frame_is_ordinary(j_decompress_ptr codec, Frame *frame);

static inline int frame_component(const Frame *frame, int block) {
    return block < frame->across * frame->down ? 0 : block - frame->across * frame->down + 1;
}

/* A component's quantisation table, or NULL. */
static inline const JQUANT_TBL *frame_steps(j_decompress_ptr codec, int component) {
    int number = codec->comp_info[component].quant_tbl_no;
    return number < NUM_QUANT_TBLS ? codec->quant_tbl_ptrs[number] : NULL;
}

/* Bytes from row to row of a plane that is worked on, with room before and after it. */
size_t frame_stride(const Frame *frame);
/* Makes row `y` of `to` from a row of each component. */
void frame_put_row(const Frame *frame, const uint8_t *const ycc[3], int width, const Planes *to, int y);

/* libjpeg's own planes, which are upsampled and converted here, since that spares two passes. */
typedef struct {
    Buffer memory; /* free() its data */
    int loaded;    /* rows of MCUs; start from 0 */
} RawRows;

size_t raw_rows_memory(const Frame *frame);
void raw_rows_ask(j_decompress_ptr codec); /* before decompression starts */
/* Rows follow one another, but may start anywhere. It may escape. */
void raw_rows_read(RawRows *raw, j_decompress_ptr codec, const Frame *frame, int y, int rows,
                   const Planes *to);
