#include "formats/zarr/array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/choices.h"
#include "base/sizes.h"

#ifdef HAVE_ZARR

typedef struct {
    ZarrArray *array;
    int order[BOX_AXES]; /* the dimensions within a chunk, the slowest first */
    Error *error;
} Parser;

static bool refuse(const Parser *parser, const char *what, const char *name) {
    return fail(parser->error, "%s: the %s '%.60s' is not supported", parser->array->folder, what, name);
}

static bool malformed(const Parser *parser, const char *what) {
    return fail(parser->error, "%s: the array's %s is malformed", parser->array->folder, what);
}

/* A whole number from `least` to INT32_MAX / 2 for each dimension. */
static bool read_list(const Parser *parser, const json_t *list, int least, int *numbers, const char *what) {
    if (count_of(list) != (size_t)parser->array->rank)
        return malformed(parser, what);
    for (int i = 0; i < parser->array->rank; i++) {
        double number = number_of(element_of(list, i), -1);
        if (number < least || number > INT32_MAX / 2 || number != floor(number))
            return malformed(parser, what);
        numbers[i] = (int)number;
    }
    return true;
}

static bool read_shape(Parser *parser, const json_t *shape) {
    ZarrArray *array = parser->array;
    if (count_of(shape) < 2 || count_of(shape) > BOX_AXES)
        return fail(parser->error, "%s: an image has 2 to 5 axes, not %zu", array->folder, count_of(shape));
    array->rank = (int)count_of(shape);
    for (int i = 0; i < array->rank; i++) {
        parser->order[i] = i;
        array->chunks_a_shard[i] = 1;
        array->lengths[i] = number_of(element_of(shape, i), -1);
        if (array->lengths[i] < 0 || array->lengths[i] != floor(array->lengths[i]))
            return malformed(parser, "shape");
    }
    return true;
}

/* Version 2 spells a type as NumPy does, after its byte order. Version 3 has the same types by name. */
static bool read_type(const Parser *parser, const char *name, int version) {
    static const char codes[] = "b1|u1|i1|u2|i2|u4|i4|u8|i8|f2|f4|f8";
    static const char names[] =
        "bool|uint8|int8|uint16|int16|uint32|int32|uint64|int64|float16|float32|float64";
    ptrdiff_t index = -1;
    if (version == 3)
        index = choice_index(names, span_of(name));
    else if (is_one_of(*name, "<>|"))
        index = choice_index(codes, span_of(name + 1));
    if (index < 0)
        return refuse(parser, "data type", name);
    parser->array->type = (ItemType){codes[3 * index], codes[3 * index + 1] - '0', *name == '>'};
    return true;
}

static void read_fill(const Parser *parser, const json_t *fill) {
    ZarrArray *array = parser->array;
    ItemType type = array->type;
    const char *text = string_of(fill);
    double value = *text ? strtod(text, NULL) : number_of(fill, json_is_true(fill));
    bool is_bits = strncmp(text, "0x", 2) == 0;
    uint64_t bits = is_bits ? strtoull(text, NULL, 16) : 0;
    if (type.kind == 'f' && type.size == 2 && !is_bits) {
        /* The first half-precision number of that sign that is no smaller in magnitude, or NaN. */
        enum { INFINITE = 0x7c00, QUIET_NAN = 0x7e00, SIGN = 0x8000 };
        while (bits < INFINITE && ieee_value(bits, 5, 10) < fabs(value))
            bits++;
        bits = isnan(value) ? QUIET_NAN : bits | (value < 0 ? SIGN : 0);
        is_bits = true;
    }
    if (!is_bits)
        item_store(type, value, array->fill);
    for (int i = 0; is_bits && i < type.size; i++)
        array->fill[type.big_endian ? type.size - 1 - i : i] = (uint8_t)(bits >> 8 * i);
}

static bool read_packing(const Parser *parser, const char *name) {
    Span rest = span_of(name);
    take(&rest, "numcodecs.");
    int index = choice_index("blosc|zstd|gzip|zlib", rest);
    if (index < 0 || parser->array->packing != PACKED_BY_NOTHING || parser->array->has_checksum)
        return refuse(parser, "codec", name);
    parser->array->packing = (Packing)(PACKED_BY_BLOSC + index);
    return true;
}

static bool read_separator(const Parser *parser, const json_t *separator, char usual) {
    const char *text = string_of(separator);
    if (*text && (text[1] || !is_one_of(*text, "./")))
        return refuse(parser, "separator", text);
    parser->array->separator = usual;
    if (*text)
        parser->array->separator = *text;
    return true;
}

static bool parse_version_2(Parser *parser, const json_t *about) {
    ZarrArray *array = parser->array;
    const json_t *compressor = member_of(about, "compressor"),
                 *filter = element_of(member_of(about, "filters"), 0);
    if (filter)
        return refuse(parser, "filter", string_of(member_of(filter, "id")));
    if (strcmp(string_of(member_of(about, "order")), "F") == 0)
        for (int i = 0; i < array->rank; i++)
            parser->order[i] = array->rank - 1 - i;
    return read_list(parser, member_of(about, "chunks"), 1, array->chunk, "chunk") &&
           read_type(parser, string_of(member_of(about, "dtype")), 2) &&
           read_separator(parser, member_of(about, "dimension_separator"), '.') &&
           (!json_is_object(compressor) || read_packing(parser, string_of(member_of(compressor, "id"))));
}

/* A name alone stands for an object without a configuration. */
static const char *name_of(const json_t *thing) {
    return string_of(json_is_object(thing) ? member_of(thing, "name") : thing);
}

static const json_t *setting_of(const json_t *thing, const char *key) {
    return member_of(member_of(thing, "configuration"), key);
}

static bool is_big_endian(const json_t *codec) {
    return strcmp(string_of(setting_of(codec, "endian")), "big") == 0;
}

static bool read_transposition(Parser *parser, const json_t *codec) {
    int order[BOX_AXES], before[BOX_AXES], rank = parser->array->rank;
    unsigned seen = 0;
    if (!read_list(parser, setting_of(codec, "order"), 0, order, "transposition"))
        return false;
    memcpy(before, parser->order, sizeof before);
    for (int i = 0; i < rank; i++) {
        if (order[i] >= rank || seen >> order[i] & 1)
            return malformed(parser, "transposition");
        seen |= 1U << order[i];
        parser->order[i] = before[order[i]];
    }
    return true;
}

static bool read_index_codecs(const Parser *parser, const json_t *codecs) {
    for (size_t i = 0; i < count_of(codecs); i++) {
        const char *name = name_of(element_of(codecs, i));
        if (i == 0 && strcmp(name, "bytes") == 0)
            parser->array->index_is_big_endian = is_big_endian(element_of(codecs, i));
        else if (i == 1 && strcmp(name, "crc32c") == 0)
            parser->array->index_has_checksum = true;
        else
            return refuse(parser, "codec of an index", name);
    }
    return true;
}

static bool read_sharding(const Parser *parser, const json_t *codec) {
    ZarrArray *array = parser->array;
    int inner[BOX_AXES];
    if (!read_list(parser, setting_of(codec, "chunk_shape"), 1, inner, "chunk") ||
        !read_index_codecs(parser, setting_of(codec, "index_codecs")))
        return false;
    array->is_sharded = true;
    array->index_is_first = strcmp(string_of(setting_of(codec, "index_location")), "start") == 0;
    array->index_bytes = ZARR_INDEX_ENTRY;
    for (int i = 0; i < array->rank; i++) {
        if (array->chunk[i] % inner[i] != 0)
            return malformed(parser, "shard");
        array->chunks_a_shard[i] = array->chunk[i] / inner[i];
        array->chunk[i] = inner[i];
        array->index_bytes = size_mul(array->index_bytes, (size_t)array->chunks_a_shard[i]);
    }
    array->index_bytes = size_add(array->index_bytes, array->index_has_checksum ? ZARR_CHECKSUM_SIZE : 0);
    return array->index_bytes <= ZARR_MOST_CHUNK_BYTES ||
           fail(parser->error, "%s: a shard's index is over the limit of 1 GB", array->folder);
}

static bool read_codec(Parser *parser, const json_t *codec) {
    ZarrArray *array = parser->array;
    const char *name = name_of(codec);
    if (strcmp(name, "transpose") == 0)
        return read_transposition(parser, codec);
    if (strcmp(name, "bytes") == 0)
        array->type.big_endian = is_big_endian(codec);
    else if (strcmp(name, "crc32c") == 0 && !array->has_checksum)
        array->has_checksum = true;
    else
        return read_packing(parser, name);
    return true;
}

static bool parse_version_3(Parser *parser, const json_t *about) {
    ZarrArray *array = parser->array;
    const json_t *grid = member_of(about, "chunk_grid"), *keys = member_of(about, "chunk_key_encoding"),
                 *codecs = member_of(about, "codecs");
    const json_t *transformer = element_of(member_of(about, "storage_transformers"), 0);
    array->keys_start_with_c = strcmp(name_of(keys), "default") == 0;
    if (transformer)
        return refuse(parser, "storage transformer", name_of(transformer));
    if (strcmp(name_of(grid), "regular") != 0)
        return refuse(parser, "grid", name_of(grid));
    if (!array->keys_start_with_c && strcmp(name_of(keys), "v2") != 0)
        return refuse(parser, "key encoding", name_of(keys));
    if (!read_list(parser, setting_of(grid, "chunk_shape"), 1, array->chunk, "chunk") ||
        !read_type(parser, name_of(member_of(about, "data_type")), 3) ||
        !read_separator(parser, setting_of(keys, "separator"), array->keys_start_with_c ? '/' : '.'))
        return false;
    if (count_of(codecs) == 1 && strcmp(name_of(element_of(codecs, 0)), "sharding_indexed") == 0) {
        if (!read_sharding(parser, element_of(codecs, 0)))
            return false;
        codecs = setting_of(element_of(codecs, 0), "codecs");
    }
    for (size_t i = 0; i < count_of(codecs); i++)
        if (!read_codec(parser, element_of(codecs, i)))
            return false;
    return count_of(codecs) > 0 || malformed(parser, "list of codecs");
}

bool zarr_array_parse(ZarrArray *array, const ZarrNode *node, const char *folder, Error *error) {
    *array = (ZarrArray){folder};
    Parser parser = {array, .error = error};
    const json_t *about = node->description;
    if (!read_shape(&parser, member_of(about, "shape")) ||
        !(node->version == 2 ? parse_version_2(&parser, about) : parse_version_3(&parser, about)))
        return false;
    read_fill(&parser, member_of(about, "fill_value"));
    array->chunk_bytes = (size_t)array->type.size;
    for (int i = array->rank - 1; i >= 0; i--) {
        array->strides[parser.order[i]] = (ptrdiff_t)array->chunk_bytes;
        array->chunk_bytes = size_mul(array->chunk_bytes, (size_t)array->chunk[parser.order[i]]);
        if (array->chunk_bytes > ZARR_MOST_CHUNK_BYTES)
            return fail(error, "%s: a chunk is over the limit of 1 GB", folder);
    }
    return true;
}

#endif
