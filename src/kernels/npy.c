/* NumPy's .npy: a magic string, a Python dictionary, and packed values. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "base/bytes.h"
#include "kernels/grid.h"

enum { LONGEST_HEADER = 10000, LARGEST_ITEM = 32 }; /* the first is NumPy's own limit */

typedef struct {
    char kind; /* b, i, u, f or c */
    int item_size;
    bool big_endian, fortran_order;
    int rank;
    double size[MAX_ARRAY_RANK];
} NpyLayout;

static bool read_bytes(const GridSource *source, FILE *file, void *bytes, size_t count) {
    if (fread(bytes, 1, count, file) == count)
        return true;
    return ferror(file) ? fail_errno(source->error, source->name)
                        : fail(source->error, "%s: the .npy file is truncated", source->name);
}

static bool refuse_header(const GridSource *source) {
    return fail(source->error, "%s: the .npy header is corrupt", source->name);
}

static bool take_token(Span *text, const char *token) {
    skip_blanks(text);
    bool found = take(text, token);
    skip_blanks(text);
    return found;
}

/* Moves to the value of `key`. */
static bool find_entry(Span *header, const char *key) {
    while (!span_empty(*header)) {
        if (!take_one_of(header, "'\""))
            header->at++;
        else if (take(header, key) && take_one_of(header, "'\"") && take_token(header, ":"))
            return true;
    }
    return false;
}

static bool parse_type(const GridSource *source, Span text, NpyLayout *layout) {
    if (!find_entry(&text, "descr"))
        return refuse_header(source);
    bool is_plain = take_one_of(&text, "'\"");
    layout->big_endian = span_peek(text) == '>';
    take_one_of(&text, "<>|=");
    layout->kind = span_peek(text);
    double size;
    if (!is_plain || !take_one_of(&text, "biufc") || !take_number(&text, '.', &size))
        return fail(source->error, "%s: the array does not hold plain numbers; save it with astype(float)",
                    source->name);
    double part = layout->kind == 'c' ? size / 2 : size;
    bool is_real = is_one_of(layout->kind, "fc");
    if (part != 2 && part != 4 && part != 8 && part != (is_real ? 16 : 1))
        return fail(source->error, "%s: values of %g bytes are not supported; save it with astype(float)",
                    source->name, size);
    layout->item_size = (int)size;
    return true;
}

static bool parse_shape(const GridSource *source, Span text, NpyLayout *layout) {
    if (!find_entry(&text, "shape") || !take_token(&text, "("))
        return refuse_header(source);
    for (double size; take_number(&text, '.', &size); take_token(&text, ",")) {
        take(&text, "L"); /* Python 2's long */
        if (size < 0 || size != floor(size))
            return refuse_header(source);
        if (size == 0)
            return fail(source->error, "%s: the array is empty", source->name);
        if (layout->rank == MAX_ARRAY_RANK)
            return fail(source->error, "%s: the array is over the limit of %d axes", source->name,
                        MAX_ARRAY_RANK);
        layout->size[layout->rank++] = size;
    }
    return take(&text, ")") || refuse_header(source);
}

static bool read_header(const GridSource *source, FILE *file, NpyLayout *layout) {
    uint8_t lead[8], length_bytes[4];
    if (fread(lead, 1, sizeof lead, file) != sizeof lead || memcmp(lead + 1, "NUMPY", 5) != 0)
        return fail(source->error, "%s: neither UTF-8 text nor a whole .npy file", source->name);
    int version = lead[6], length_size = version == 1 ? 2 : 4;
    if (version < 1 || version > 3)
        return fail(source->error, "%s: .npy version %d is not supported", source->name, version);
    if (!read_bytes(source, file, length_bytes, length_size))
        return false;
    size_t length = load_unsigned(length_bytes, length_size, false);
    char text[LONGEST_HEADER];
    if (length > sizeof text)
        return refuse_header(source);
    if (!read_bytes(source, file, text, length))
        return false;
    Span header = {text, text + length}, order = header;
    if (!find_entry(&order, "fortran_order"))
        return refuse_header(source);
    layout->fortran_order = take(&order, "True");
    if (!layout->fortran_order && !take(&order, "False"))
        return refuse_header(source);
    return parse_type(source, header, layout) && parse_shape(source, header, layout);
}

/* A .npy does not say how its long doubles are laid out, so NumPy takes them as the machine's own too. */
static double real_at(const uint8_t *bytes, int size, bool big_endian) {
    int exponent_bits = size == 2 ? 5 : size == 4 ? 8 : 11;
    if (size <= 8)
        return ieee_value(load_unsigned(bytes, size, big_endian), exponent_bits,
                          8 * size - 1 - exponent_bits);
    union {
        uint8_t bytes[16];
        long double value;
    } wide;
    for (int i = 0; i < 16; i++)
        wide.bytes[i] = bytes[big_endian ? 15 - i : i];
    return (double)wide.value;
}

static bool read_value(const GridSource *source, FILE *file, const NpyLayout *layout, double *value) {
    uint8_t bytes[LARGEST_ITEM] = {0};
    int size = layout->item_size;
    if (!read_bytes(source, file, bytes, size))
        return false;
    if (layout->kind == 'c') {
        size /= 2;
        if (real_at(bytes + size, size, layout->big_endian) != 0)
            return fail(source->error, "%s: the values are complex; save the .real or .imag part",
                        source->name);
    }
    if (is_one_of(layout->kind, "fc")) {
        *value = real_at(bytes, size, layout->big_endian);
        return true;
    }
    uint64_t bits = load_unsigned(bytes, size, layout->big_endian);
    uint64_t sign = layout->kind == 'i' ? UINT64_C(0x80) << 8 * ((size - 1) & 7) : 0;
    *value = layout->kind == 'b' ? bits != 0 : bits & sign ? -(double)(2 * sign - bits) : (double)bits;
    return true;
}

/* Where the file's value number `position` goes, if its first axis varies fastest. */
static size_t from_fortran(const Grid *grid, size_t position) {
    size_t index = 0;
    for (int axis = 0; axis < grid->rank; axis++) {
        index = index * grid->size[axis] + position % grid->size[axis];
        position /= grid->size[axis];
    }
    return index;
}

bool grid_from_npy(const GridSource *source, FILE *file, Grid *grid) {
    NpyLayout layout = {0};
    if (!read_header(source, file, &layout))
        return false;
    double count = 1;
    for (int axis = 0; axis < layout.rank; axis++)
        count *= layout.size[axis];
    grid->values = grid_alloc(source, count);
    if (!grid->values)
        return false;
    grid->count = (size_t)count;
    grid->rank = layout.rank;
    for (int axis = 0; axis < layout.rank; axis++)
        grid->size[axis] = (int)layout.size[axis];
    for (size_t i = 0; i < grid->count; i++)
        if (!read_value(source, file, &layout,
                        &grid->values[layout.fortran_order ? from_fortran(grid, i) : i]))
            return false;
    return grid_check_range(source, grid);
}
