#include "formats/tiff/library.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#include "base/sizes.h"
#include "os/library.h"
#include "os/mapping.h"
#include "os/system.h"

// clang-format off
#define EACH_LIBTIFF_FUNCTION(X) \
    X(TIFFClientOpenExt) X(TIFFClose) X(TIFFIsCODECConfigured) X(TIFFSetField) X(TIFFScanlineSize64) \
    X(TIFFTileRowSize64) \
    X(TIFFOpenOptionsAlloc) X(TIFFOpenOptionsFree) X(TIFFOpenOptionsSetMaxSingleMemAlloc) \
    X(TIFFOpenOptionsSetErrorHandlerExtR) X(TIFFOpenOptionsSetWarningHandlerExtR) \
    X(TIFFRGBAImageBegin) X(TIFFRGBAImageGet) X(TIFFRGBAImageEnd) \
    X(TIFFReadEncodedStrip) X(TIFFReadEncodedTile) X(TIFFReadScanline) X(TIFFWriteEncodedStrip)
// clang-format on

typedef struct {
    EACH_LIBTIFF_FUNCTION(LIBRARY_MEMBER)
} Libtiff;

#ifdef LIBTIFF_SONAME
LOADED_LIBRARY(library, Libtiff, libtiff, EACH_LIBTIFF_FUNCTION, LIBTIFF_SONAME,
               "TIFF compression other than deflate and Zstandard");
#else
LINKED_LIBRARY(library, Libtiff, libtiff, EACH_LIBTIFF_FUNCTION);
#endif

static bool libtiff_load(const char *file, Error *error) {
    return library_load(&library, file, "its compression needs libtiff", error);
}

enum { COMPLAINT_SIZE = 200 };

struct TiffHandle {
    TIFF *tiff;
    uint64_t position;
    char complaint[COMPLAINT_SIZE]; /* the first since it was cleared */
    ErrorKind complaint_kind;
    bool skipped_bytes;

    const TiffFile *file; /* when reading */
    const TiffPage *page;
    Mapping *mapping; /* or NULL */
    Blob mapped;

    unsigned char *encoded; /* when writing; NULL discards the header and directory */
    size_t encoded_size, capacity;
};

bool tiff_library_has(int scheme, const char *file, Error *error) {
    return libtiff_load(file, error) && scheme <= UINT16_MAX && libtiff.TIFFIsCODECConfigured(scheme);
}

static void clear_complaint(TiffHandle *handle) {
    handle->complaint[0] = 0;
    handle->complaint_kind = ERROR_OTHER;
    handle->skipped_bytes = false;
    errno = 0;
}

/* libtiff has no codes. But an allocation that fails leaves ENOMEM, and the limit on one allocation is
 * reported by the allocator itself, whose name is the module. */
PRINTF_LIKE(4, 0)
static int note_error(TIFF *tiff, void *context, const char *module, const char *format, va_list arguments) {
    (void)tiff;
    TiffHandle *handle = context;
    if (handle->complaint[0])
        return 1;
    if (errno == ENOMEM)
        handle->complaint_kind = ERROR_OUT_OF_MEMORY;
    else if (module && strstr(module, "allocExt"))
        handle->complaint_kind = ERROR_OVER_LIMIT;
    vsnprintf(handle->complaint, sizeof handle->complaint, format, arguments);
    return 1;
}

/* The JPEG and fax codecs only warn of damaged data, and make up the pixels. libtiff passes on only the text,
 * and harmless warnings come from the same modules, so the words are all that there is to go by. */
PRINTF_LIKE(4, 0)
static int note_warning(TIFF *tiff, void *context, const char *module, const char *format,
                        va_list arguments) {
    static const char *const damage[] = {"Premature",  "premature",           "bad Huffman", "instead of RST",
                                         "Discarding", "Improper JPEG strip", "Line length"};
    (void)tiff, (void)module;
    TiffHandle *handle = context;
    char text[COMPLAINT_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    for (size_t i = 0; i < COUNT_OF(damage) && !handle->complaint[0]; i++)
        if (strstr(text, damage[i]))
            memcpy(handle->complaint, text, sizeof text);
    handle->skipped_bytes |= strstr(text, "extraneous bytes before marker 0xd9") != NULL;
    return 1;
}

/* libtiff is shown a file whose first directory is the page's, which spares it the walk there. */
static void redirect_header(const TiffHandle *handle, unsigned char *header, size_t size) {
    size_t word = handle->file->big ? 8 : 4;
    bool big_endian = handle->file->swapped != HOST_IS_BIG_ENDIAN;
    for (size_t at = size_max(handle->position, word); at < size_min(2 * word, handle->position + size); at++)
        header[at - handle->position] =
            handle->page->directory >> 8 * (big_endian ? 2 * word - 1 - at : at - word);
}

/* Once the directory is read, zeros follow a salvaged file, so that libtiff starts on a strip cut short. */
static bool is_padded(const TiffHandle *handle) {
    return handle->tiff && handle->file->salvage;
}

static tmsize_t read_file(thandle_t context, void *to, tmsize_t size) {
    TiffHandle *handle = context;
    const TiffFile *file = handle->file;
    size_t got = 0;
    if (!file || (handle->position < file->input->size &&
                  !input_read_at(file->input, handle->position, to, size, &got, &(Error){0})))
        return -1;
    if (handle->position < 16)
        redirect_header(handle, to, got);
    if (is_padded(handle)) {
        memset((char *)to + got, 0, size - got);
        got = size;
    }
    handle->position += got;
    return (tmsize_t)got;
}

static tmsize_t write_memory(thandle_t context, void *from, tmsize_t size) {
    TiffHandle *handle = context;
    if (handle->encoded) {
        if ((size_t)size > handle->capacity - handle->encoded_size)
            return -1;
        memcpy(handle->encoded + handle->encoded_size, from, size);
        handle->encoded_size += size;
    }
    handle->position += size;
    return size;
}

static toff_t file_size(thandle_t context) {
    const TiffHandle *handle = context;
    if (!handle->file)
        return handle->position;
    return handle->file->input->size + (is_padded(handle) ? UINT32_MAX : 0);
}

static toff_t seek(thandle_t context, toff_t offset, int whence) {
    TiffHandle *handle = context;
    if (whence == SEEK_CUR)
        offset += handle->position;
    else if (whence == SEEK_END)
        offset += file_size(handle);
    handle->position = offset;
    return handle->position;
}

static int close_nothing(thandle_t context) {
    (void)context;
    return 0;
}

/* Without a map, libtiff loads a whole compressed strip before decoding its first row. Version 4.5
 * also fails to convert the colour of some uncompressed tiles. */
static int map_file(thandle_t context, void **base, toff_t *size) {
    TiffHandle *handle = context;
    const InputFile *input = handle->file->input;
    if (!(handle->page->streamed || handle->page->decoding == DECODE_LIBRARY_RGB) || handle->file->salvage)
        return 0;
    if (!(handle->mapping = mapping_open(input->fd, input->size, true)))
        return 0;
    handle->mapped = mapping_hold(handle->mapping, 0, input->size);
    *base = (void *)handle->mapped.data;
    *size = input->size;
    return 1;
}

static void unmap_file(thandle_t context, void *base, toff_t size) {
    (void)base, (void)size;
    TiffHandle *handle = context;
    mapping_close(handle->mapping);
    handle->mapping = NULL;
}

static bool open_handle(TiffHandle *handle, const char *mode, size_t memory) {
    clear_complaint(handle);
    TIFFOpenOptions *options = libtiff.TIFFOpenOptionsAlloc();
    if (!options) {
        handle->complaint_kind = ERROR_OUT_OF_MEMORY;
        return false;
    }
    libtiff.TIFFOpenOptionsSetMaxSingleMemAlloc(options, (tmsize_t)size_min(memory, PTRDIFF_MAX));
    libtiff.TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, handle);
    libtiff.TIFFOpenOptionsSetWarningHandlerExtR(options, note_warning, handle);
    handle->tiff = libtiff.TIFFClientOpenExt("TIFF", mode, handle, read_file, write_memory, seek,
                                             close_nothing, file_size, map_file, unmap_file, options);
    libtiff.TIFFOpenOptionsFree(options);
    return handle->tiff;
}

/* Some of libtiff's allocations fail without a word. */
static bool lacked_memory(const TiffHandle *handle) {
    return handle->complaint_kind == ERROR_OUT_OF_MEMORY || (!handle->complaint[0] && errno == ENOMEM);
}

static bool fail_decoding(const TiffHandle *handle, Error *error) {
    if (lacked_memory(handle))
        return fail_memory(error);
    if (handle->complaint_kind == ERROR_OVER_LIMIT)
        return fail_as(error, ERROR_OVER_LIMIT,
                       "%s: a strip or tile needs more memory than --max-memory allows",
                       handle->file->input->name);
    return tiff_fail_corrupt(handle->file,
                             handle->complaint[0] ? handle->complaint : "libtiff cannot decode it", error);
}

/* Buffers are sized by our reading of the directory, which libtiff may have repaired differently. */
static bool agrees_on_layout(const TiffHandle *handle) {
    const TiffPage *page = handle->page;
    if (page->decoding == DECODE_LIBRARY_RGB)
        return true;
    if (page->photometric == PHOTO_YCBCR)
        libtiff.TIFFSetField(handle->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    return (page->tiled ? libtiff.TIFFTileRowSize64 : libtiff.TIFFScanlineSize64)(handle->tiff) ==
           page->row_bytes;
}

TiffHandle *tiff_handle_open(const TiffFile *file, const TiffPage *page, size_t memory, Error *error) {
    if (!libtiff_load(file->input->name, error))
        return NULL;
    TiffHandle *handle = malloc(sizeof *handle);
    if (!handle) {
        fail_memory(error);
        return NULL;
    }
    *handle = (TiffHandle){.file = file, .page = page};
    /* "O" loads strip offsets on demand, and "c" keeps strips as they are. */
    if (open_handle(handle, "rOc", memory) && agrees_on_layout(handle))
        return handle;
    fail_decoding(handle, error);
    tiff_handle_close(handle);
    return NULL;
}

void tiff_handle_close(TiffHandle *handle) {
    if (handle && handle->tiff)
        libtiff.TIFFClose(handle->tiff);
    free(handle);
}

static bool end_read(const TiffHandle *handle, bool done, Error *error) {
    /* Mapped pages count as resident until they are given back. */
    if (handle->mapping)
        system_forget_mapped_pages((void *)handle->mapped.data, handle->mapped.size);
    if (handle->mapping && !mapping_check(handle->mapping, handle->file->input->name, error))
        return false;
    return (done && !handle->complaint[0]) || fail_decoding(handle, error);
}

static bool read_as_rgb(TiffHandle *handle, int y, int rows, unsigned char *to) {
    size_t width = handle->page->block_width, count = width * rows;
    uint32_t *raster = calloc(count, sizeof *raster);
    if (!raster) {
        handle->complaint_kind = ERROR_OUT_OF_MEMORY;
        return false;
    }
    char refusal[1024] = "";
    TIFFRGBAImage image;
    bool done = libtiff.TIFFRGBAImageBegin(&image, handle->tiff, 1, refusal);
    if (done) {
        image.req_orientation = image.orientation;
        image.row_offset = y;
        done = image.width == width && libtiff.TIFFRGBAImageGet(&image, raster, width, rows);
        libtiff.TIFFRGBAImageEnd(&image);
        for (size_t i = 0; i < 3 * count; i++)
            to[i] = raster[i / 3] >> 8 * (i % 3);
    } else {
        snprintf(handle->complaint, sizeof handle->complaint, "%.*s", COMPLAINT_SIZE - 1, refusal);
    }
    free(raster);
    return done;
}

bool tiff_handle_read_block(TiffHandle *handle, uint64_t block, int rows, unsigned char *to, Error *error) {
    const TiffPage *page = handle->page;
    tmsize_t size = (tmsize_t)(rows * page->row_bytes);
    clear_complaint(handle);
    memset(to, 0, size);
    bool done;
    if (page->decoding == DECODE_LIBRARY_RGB)
        done = read_as_rgb(handle, (int)block * page->block_rows, rows, to);
    else if (page->tiled)
        done = libtiff.TIFFReadEncodedTile(handle->tiff, block, to, size) == size;
    else
        done = libtiff.TIFFReadEncodedStrip(handle->tiff, block, to, size) == size;
    return end_read(handle, done, error);
}

bool tiff_handle_read_rows(TiffHandle *handle, int plane, int y, int rows, unsigned char *to, Error *error) {
    size_t row_bytes = handle->page->row_bytes;
    clear_complaint(handle);
    memset(to, 0, rows * row_bytes);
    bool done = true;
    for (int i = 0; i < rows && done; i++)
        done = libtiff.TIFFReadScanline(handle->tiff, to + i * row_bytes, y + i, plane) > 0;
    return end_read(handle, done, error);
}

bool tiff_handle_skipped_bytes(const TiffHandle *handle) {
    return handle->skipped_bytes;
}

static bool describe_strip(TIFF *tiff, TiffStrip strip) {
    return libtiff.TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, strip.width) &&
           libtiff.TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, strip.rows) &&
           libtiff.TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, strip.rows) &&
           libtiff.TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, strip.bits) &&
           libtiff.TIFFSetField(tiff, TIFFTAG_COMPRESSION, strip.scheme);
}

/* libtiff writes a file of this one strip, of which only the strip is kept. */
size_t tiff_library_encode(TiffStrip strip, unsigned char *to, size_t capacity, const char *name,
                           Error *error) {
    TiffHandle handle = {.capacity = capacity};
    tmsize_t size = ((tmsize_t)strip.width * strip.bits + 7) / 8 * strip.rows;
    bool done = open_handle(&handle, "w", SIZE_MAX) && describe_strip(handle.tiff, strip);
    handle.encoded = to;
    done = done && libtiff.TIFFWriteEncodedStrip(handle.tiff, 0, strip.data, size) == size;
    handle.encoded = NULL;
    if (!done && (lacked_memory(&handle) || !handle.complaint[0]))
        fail_memory(error);
    else if (!done)
        fail(error, "%s: cannot compress: %s", name, handle.complaint);
    if (handle.tiff)
        libtiff.TIFFClose(handle.tiff);
    return done ? handle.encoded_size : 0;
}
