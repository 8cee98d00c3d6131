#include "formats/items.h"

#include <math.h>
#include <string.h>

#include "base/bytes.h"
#include "base/samples.h"
#include "formats/codec.h"
#include "formats/losses.h"

static double real_at(const uint8_t *bytes, int size, bool big_endian) {
    static const int exponents[] = {[2] = 5, [4] = 8, [8] = 11}; /* their bits, by size */
    if (size == sizeof(double)) {
        double value;
        memcpy(&value, bytes, sizeof value);
        if (big_endian != HOST_IS_BIG_ENDIAN)
            swap_bytes(&value, sizeof value, sizeof value);
        return value;
    }
    if (size < 8)
        return ieee_value(load_unsigned(bytes, size, big_endian), exponents[size],
                          8 * size - 1 - exponents[size]);
    union {
        uint8_t bytes[16];
        long double value;
    } wide;
    for (int i = 0; i < 16; i++)
        wide.bytes[i] = bytes[big_endian ? 15 - i : i];
    return (double)wide.value;
}

double item_value(ItemType type, const uint8_t *bytes) {
    if (type.kind == 'f')
        return real_at(bytes, type.size, type.big_endian);
    uint64_t bits = load_unsigned(bytes, type.size, type.big_endian);
    uint64_t sign = type.kind == 'i' ? UINT64_C(0x80) << 8 * ((type.size - 1) & 7) : 0;
    if (type.kind == 'b')
        return bits != 0;
    return bits & sign ? -(double)(2 * sign - bits) : (double)bits;
}

static uint64_t bits_of(ItemType type, double value) {
    if (type.kind == 'f' && type.size == sizeof(float)) {
        uint32_t bits;
        memcpy(&bits, &(float){(float)value}, sizeof bits);
        return bits;
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (type.kind == 'f')
        return bits;
    if (type.kind == 'u' && value >= 0x1p63)
        return value < 0x1p64 ? (uint64_t)value : UINT64_MAX;
    return (uint64_t)(value < 0x1p63 ? (int64_t)fmax(value, -0x1p63) : INT64_MAX);
}

void item_store(ItemType type, double value, uint8_t *bytes) {
    uint64_t bits = bits_of(type, value);
    for (int i = 0; i < type.size; i++)
        bytes[type.big_endian ? type.size - 1 - i : i] = (uint8_t)(bits >> 8 * i);
}

SampleType item_sample_type(ItemType type) {
    if (type.kind == 'f' || type.size > 2)
        return SAMPLE_F32;
    if (type.kind == 'i')
        return SAMPLE_S16;
    return type.size == 2 ? SAMPLE_U16 : SAMPLE_U8;
}

void items_describe(const Reader *reader, ItemType type, bool is_scaled, ImageInfo *info) {
    info->shape.type = item_sample_type(type);
    info->traits.values = values_new(info->shape.type);
    info->traits.values.bilevel = type.kind == 'b' && info->shape.channels == 1;
    if (reader->options.keeps_wide_samples && !is_scaled)
        image_keep_wide(info, wide_type_of(type.kind == 'f', type.kind == 'i', 8 * type.size));
    if (type.size > (type.kind == 'f' ? 4 : 2) && info->traits.values.wide == WIDE_NONE)
        loss_report(&reader->options.losses, LOSS_OF_CONTENT, reader->input.name, LOST_DIGITS);
}

bool items_are_samples(ItemType type, const ImageInfo *info) {
    SampleType own = item_sample_type(type);
    if (info->traits.values.wide != WIDE_NONE)
        return true;
    return (size_t)type.size == sample_size(own) && type.kind != 'b' &&
           (type.kind == 'f') == (own == SAMPLE_F32);
}

void items_to_samples(ItemType type, const ImageInfo *info, const uint8_t *items, ptrdiff_t step,
                      void *samples, size_t count) {
    size_t size = (size_t)type.size;
    if (!items_are_samples(type, info)) {
        SampleType own = item_sample_type(type);
        for (size_t i = 0; i < count; i++, items += step)
            sample_put(samples, i, own,
                       (float)(item_value(type, items) * (type.kind == 'b' ? UINT8_MAX : 1)));
        return;
    }
    if (step == type.size)
        memcpy(samples, items, count * size);
    else
        for (size_t i = 0; i < count; i++)
            memcpy((uint8_t *)samples + i * size, items + (ptrdiff_t)i * step, size);
    if (type.big_endian != HOST_IS_BIG_ENDIAN)
        swap_bytes(samples, count * size, size);
}

static bool fetch(const Reader *reader, const InputFile *file, uint64_t offset, void *to, size_t size,
                  Error *error) {
    size_t got = 0;
    if (offset < file->size && !input_read_at(file, offset, to, size, &got, error))
        return false;
    memset((char *)to + got, 0, size - got);
    return got == size || reader->options.salvage || fail(error, "%s: " CAUSE_TRUNCATED, reader->input.name);
}

bool items_read(const Reader *reader, const InputFile *file, uint64_t offset, ItemType type, void *samples,
                size_t count, Error *error) {
    const ImageInfo *info = &reader->sections->info;
    size_t size = (size_t)type.size;
    if (items_are_samples(type, info)) {
        bool fetched = fetch(reader, file, offset, samples, count * size, error);
        if (fetched && type.big_endian != HOST_IS_BIG_ENDIAN)
            swap_bytes(samples, count * size, size);
        return fetched;
    }
    uint8_t items[16 << 10];
    for (size_t done = 0, length; done < count; done += length) {
        length = size_min(count - done, sizeof items / size);
        if (!fetch(reader, file, offset + done * size, items, length * size, error))
            return false;
        items_to_samples(type, info, items, type.size,
                         (char *)samples + done * sample_size(item_sample_type(type)), length);
    }
    return true;
}

ItemType item_type_of(const ImageInfo *info) {
    static const ItemType plain[] = {
        [SAMPLE_U8] = {'u', 1}, [SAMPLE_U16] = {'u', 2}, [SAMPLE_F32] = {'f', 4}, [SAMPLE_S16] = {'i', 2}};
    static const ItemType wide[] = {[WIDE_U32] = {'u', 4},
                                    [WIDE_S32] = {'i', 4},
                                    [WIDE_U64] = {'u', 8},
                                    [WIDE_S64] = {'i', 8},
                                    [WIDE_F64] = {'f', 8}};
    WideType width = info->traits.values.wide;
    ItemType type = width == WIDE_NONE ? plain[info->shape.type] : wide[width];
    type.big_endian = HOST_IS_BIG_ENDIAN;
    return type;
}

void items_from_bilevel(uint8_t *samples, size_t count) {
    for (size_t i = 0; i < count; i++)
        samples[i] = samples[i] != 0;
}
