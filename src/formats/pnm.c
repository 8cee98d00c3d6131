/* Binary PGM and PPM. */
#include <stdatomic.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/sizes.h"
#include "formats/codec.h"

typedef struct {
    Metadata metadata; /* the format has none */
    uint64_t pixels_at;
    unsigned maxval;
    atomic_bool truncated;
} Pnm;

static bool is_space(int letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

/* EOF at the end, and after a failure. */
static int peek(InputFile *input, Error *error) {
    return input_fill(input, 1, error) && input->available ? *input->next : EOF;
}

/* A comment counts as the line break that ends it. */
static int next_letter(InputFile *input, Error *error) {
    bool in_comment = false;
    for (int letter; (letter = peek(input, error)) != EOF;) {
        input_consume(input, 1);
        in_comment = letter == '#' || (in_comment && letter != '\n' && letter != '\r');
        if (!in_comment)
            return letter;
    }
    return EOF;
}

/* Takes the one space after the number too, and leaves it in `*last`. */
static bool read_number(InputFile *input, const char *what, double *number, int *last, Error *error) {
    do
        *last = next_letter(input, error);
    while (is_space(*last));
    for (*number = 0; *last >= '0' && *last <= '9'; *last = next_letter(input, error))
        *number = *number * 10 + (*last - '0');
    if (*last == EOF)
        return fail(error, "%s: " CAUSE_TRUNCATED, input->name);
    return (is_space(*last) && *number > 0) ||
           fail(error, "%s: the PNM header has no valid %s", input->name, what);
}

static uint64_t end_of_pixels(const InputFile *input, Shape shape) {
    return input->offset + (uint64_t)shape_row_bytes(shape) * (uint64_t)shape.height;
}

/* The format ends the header with one byte, but programs on Windows write CRLF. Only a first pixel of 10
 * after a lone CR looks the same, and the size of the file tells that apart. */
static void skip_line_feed(InputFile *input, Shape shape, Error *error) {
    if (peek(input, error) == '\n' && !(input->seekable && input->size == end_of_pixels(input, shape)))
        input_consume(input, 1);
}

static bool open_pnm(Reader *reader, Error *error) {
    InputFile *input = &reader->input;
    bool is_rgb = input->next[1] == '6';
    input_consume(input, 2);
    double width = 0, height = 0, maxval = 0;
    int last;
    if (!read_number(input, "width", &width, &last, error) ||
        !read_number(input, "height", &height, &last, error) ||
        !read_number(input, "maxval", &maxval, &last, error) ||
        !limits_allow_page(&reader->options.limits, input->name, width, height, error))
        return false;
    if (maxval > UINT16_MAX)
        return fail(error, "%s: the PNM header's maxval is over 65535", input->name);
    ImageInfo info =
        image_info((int)width, (int)height, is_rgb ? 3 : 1, maxval > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8,
                   is_rgb ? COLOUR_RGB : COLOUR_GRAY, false);
    if (maxval > UINT8_MAX)
        info.traits.white = maxval;
    if (last == '\r')
        skip_line_feed(input, info.shape, error);
    Pnm *pnm = reader->state = arena_alloc(&reader->arena, 1, sizeof *pnm);
    if (!pnm)
        return fail_memory(error);
    pnm->pixels_at = input->offset;
    pnm->maxval = (unsigned)maxval;
    PageRun *run = reader_single_page(reader, info, &pnm->metadata, error);
    if (!run || error->failed)
        return false;
    /* A suspect size is read in order and to its end, so that a crop does not hide the damage. */
    run->sequential = !input->seekable || input->size != end_of_pixels(input, info.shape);
    return true;
}

/* `offset` matters only in a seekable file. */
static bool fetch(InputFile *input, uint64_t offset, void *to, size_t size, size_t *got, Error *error) {
    return input->seekable ? input_read_at(input, offset, to, size, got, error)
                           : input_read(input, to, size, got, error);
}

static bool refuse_second_image(InputFile *input, uint64_t offset, Error *error) {
    char next[4] = "";
    size_t got;
    if (!fetch(input, offset, next, sizeof next - 1, &got, error))
        return false;
    return !(strstr(next, "P5") || strstr(next, "P6")) ||
           fail(error, "%s: a PNM file of several images is not supported; split it, and use --stack",
                input->name);
}

static void stretch_to_255(unsigned char *samples, size_t count, unsigned maxval) {
    unsigned char table[UINT8_MAX + 1];
    for (unsigned i = 0; i <= UINT8_MAX; i++)
        table[i] = (unsigned char)(i < maxval ? (i * UINT8_MAX + maxval / 2) / maxval : UINT8_MAX);
    for (size_t i = 0; i < count; i++)
        samples[i] = table[samples[i]];
}

static bool read_pnm(Reader *reader, int lane, int page, int y, int rows, void *pixels, Error *error) {
    (void)lane, (void)page;
    Pnm *pnm = reader->state;
    Shape shape = reader->runs->info.shape;
    size_t size = shape_row_bytes(shape) * (size_t)rows, got;
    uint64_t offset = pnm->pixels_at + shape_row_bytes(shape) * (uint64_t)y;
    if (!fetch(&reader->input, offset, pixels, size, &got, error))
        return false;
    if (got < size) {
        bool warned = reader->options.salvage && atomic_exchange(&pnm->truncated, true);
        if (!warned && !reader_salvage(reader, CAUSE_TRUNCATED, error))
            return false;
        memset((char *)pixels + got, 0, size - got);
    }
    if (shape.type == SAMPLE_U16)
        swap_be16(pixels, size);
    else if (pnm->maxval < UINT8_MAX)
        stretch_to_255(pixels, size, pnm->maxval);
    return y + rows < shape.height || refuse_second_image(&reader->input, offset + size, error);
}

static const Decoder decoder = {.open = open_pnm, .read = read_pnm};

static bool begin_run(Writer *writer, PieceLayout *layout, Error *error) {
    (void)error;
    layout->piece_rows = piece_rows_for(shape_row_bytes(writer->info.shape), 1);
    return true;
}

static bool begin_file(Writer *writer, Error *error) {
    Shape shape = writer->info.shape;
    char header[64];
    int size = snprintf(
        header, sizeof header, "P%d\n%d %d\n%.0f\n", shape.channels == 1 ? 5 : 6, shape.width, shape.height,
        traits_declare_white(&writer->info.traits) ? writer->info.traits.white : sample_white(shape.type));
    output_reserve(writer->output, writer->pixel_bytes);
    return output_append(writer->output, header, (size_t)size, error);
}

static bool encode(Writer *writer, int lane, Piece *piece, Error *error) {
    (void)lane, (void)error;
    if (writer->info.shape.type == SAMPLE_U16)
        swap_be16(piece->pixels, shape_row_bytes(writer->info.shape) * (size_t)piece->rows);
    return true;
}

static const Encoder encoder = {
    .begin_run = begin_run, .encode = encode, .begin_file = begin_file, .append = writer_append_pixels};

const Format pnm_format = {
    .name = "pnm",
    .title = "PNM",
    .extensions = "pnm pgm ppm",
    .signatures = {SIGNATURE(0, "P5"), SIGNATURE(0, "P6")},
    .holds_16_bits = true,
    .holds_white = true,
    .clips_to_white = true,
    .compressions = 1U << COMPRESSION_NONE,
    .decoder = &decoder,
    .encoder = &encoder,
};
