/* libpng, which the PNG decoder uses, and ICO both ways. */
#pragma once

#include <png.h>

#include "os/library.h"

// clang-format off
#define EACH_LIBPNG_FUNCTION(X) \
    X(png_create_info_struct) X(png_create_read_struct_2) X(png_destroy_read_struct) X(png_error) \
    X(png_get_PLTE) X(png_get_bit_depth) X(png_get_color_type) X(png_get_error_ptr) \
    X(png_get_image_height) X(png_get_image_width) X(png_get_interlace_type) X(png_get_io_chunk_type) \
    X(png_get_io_ptr) X(png_get_io_state) X(png_get_mem_ptr) X(png_get_rowbytes) X(png_get_tRNS) \
    X(png_get_user_chunk_ptr) X(png_get_valid) X(png_longjmp) X(png_read_info) X(png_read_row) \
    X(png_read_update_info) X(png_set_chunk_malloc_max) X(png_set_crc_action) X(png_set_expand) \
    X(png_set_interlace_handling) X(png_set_keep_unknown_chunks) X(png_set_longjmp_fn) X(png_set_packing) \
    X(png_set_read_fn) X(png_set_read_user_chunk_fn) X(png_set_swap) X(png_set_user_limits) \
    X(png_image_begin_read_from_memory) X(png_image_finish_read) X(png_image_free) \
    X(png_image_write_to_memory)
// clang-format on

typedef struct {
    EACH_LIBPNG_FUNCTION(LIBRARY_MEMBER)
} Libpng;

extern const Libpng *const libpng; /* for use after libpng_load() */
bool libpng_load(const char *file, Error *error);
