#include "formats/npy/layout.h"

#include <math.h>

#include "base/bytes.h"
#include "base/text.h"

enum { VERSION_AT = 6, LENGTH_AT = 8 };

static bool refuse_header(const char *name, Error *error) {
    return fail(error, "%s: the .npy header is corrupt", name);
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

static bool parse_type(const char *name, Span text, NpyLayout *layout, Error *error) {
    if (!find_entry(&text, "descr"))
        return refuse_header(name, error);
    bool is_plain = take_one_of(&text, "'\"");
    layout->big_endian = span_peek(text) == '>';
    take_one_of(&text, "<>|=");
    layout->kind = span_peek(text);
    double size;
    if (!is_plain || !take_one_of(&text, "biufc") || !take_number(&text, '.', &size))
        return fail(error, "%s: the array does not hold plain numbers; save it with astype(float)", name);
    double part = layout->kind == 'c' ? size / 2 : size;
    bool is_real = is_one_of(layout->kind, "fc");
    bool is_known_size = part == 2 || part == 4 || part == 8 || part == (is_real ? 16 : 1);
    if (layout->kind == 'b' ? size != 1 : !is_known_size)
        return fail(error, "%s: values of %g bytes are not supported; save it with astype(float)", name,
                    size);
    layout->item_size = (int)size;
    return true;
}

static bool parse_shape(const char *name, Span text, NpyLayout *layout, Error *error) {
    if (!find_entry(&text, "shape") || !take_token(&text, "("))
        return refuse_header(name, error);
    for (double size; take_number(&text, '.', &size); take_token(&text, ",")) {
        take(&text, "L"); /* Python 2's long */
        if (size < 0 || size != floor(size))
            return refuse_header(name, error);
        if (size == 0)
            return fail(error, "%s: the array is empty", name);
        if (layout->rank == NPY_MOST_AXES)
            return fail(error, "%s: the array is over the limit of %d axes", name, NPY_MOST_AXES);
        layout->size[layout->rank++] = size;
    }
    return take(&text, ")") || refuse_header(name, error);
}

static size_t text_at(const uint8_t *lead) {
    return LENGTH_AT + (lead[VERSION_AT] == 1 ? 2 : 4);
}

size_t npy_header_size(const char *name, const uint8_t lead[NPY_LEAD], Error *error) {
    if (lead[VERSION_AT] < 1 || lead[VERSION_AT] > 3)
        return fail(error, "%s: .npy version %d is not supported", name, lead[VERSION_AT]);
    uint64_t size = text_at(lead) + load_unsigned(lead + LENGTH_AT, text_at(lead) - LENGTH_AT, false);
    return size >= NPY_LEAD && size <= NPY_LONGEST_HEADER ? (size_t)size : refuse_header(name, error);
}

bool npy_parse_header(const char *name, const uint8_t *header, size_t size, NpyLayout *layout, Error *error) {
    Span text = {(const char *)header + text_at(header), (const char *)header + size}, order = text;
    *layout = (NpyLayout){0};
    if (!find_entry(&order, "fortran_order"))
        return refuse_header(name, error);
    layout->fortran_order = take(&order, "True");
    if (!layout->fortran_order && !take(&order, "False"))
        return refuse_header(name, error);
    return parse_type(name, text, layout, error) && parse_shape(name, text, layout, error);
}
