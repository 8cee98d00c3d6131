#include "base/values.h"

#include <math.h>
#include <string.h>

Values values_new(SampleType type) {
    return (Values){.type = type,
                    .white = sample_white(type),
                    .file_white = sample_white(type),
                    .fidelity = VALUES_MOVED};
}

bool values_declare_white(const Values *values) {
    return values->type == SAMPLE_U16 && values->file_white < UINT16_MAX && values->white > UINT8_MAX &&
           values->white < UINT16_MAX;
}

bool values_name_classes(const Values *values) {
    return values->quantity == QUANTITY_CLASSES || values->quantity == QUANTITY_LABELS;
}

bool values_need_floats(const Values *values) {
    return values->quantity == QUANTITY_FIGURES || values->quantity == QUANTITY_MEASURES;
}

bool values_are_open_ended(const Values *values) {
    return values->type == SAMPLE_F32 || values->type == SAMPLE_S16 || values_need_floats(values);
}

void values_lower(Values *values, Fidelity most) {
    if (values->fidelity > most)
        values->fidelity = most;
    if (most >= VALUES_SELECTED)
        return;
    values->bilevel = values->numbered_by_page = false;
    if (!values_need_floats(values))
        values->quantity = QUANTITY_TONES;
}

void values_compute(Values *values) {
    values_lower(values, VALUES_COMPUTED);
    values->overshoot = -1;
}

void values_renew(Values *values, SampleType type) {
    NoData no_data = values->no_data;
    *values = values_new(type);
    values->fidelity = VALUES_COMPUTED;
    values->no_data = no_data;
}

void values_overshoot(Values *values, double share) {
    /* The range that the stage works on already reaches out by the earlier overshoot, at both ends. */
    if (values->overshoot >= 0 && share > 0)
        values->overshoot += share * (1 + 2 * values->overshoot);
}

bool no_data_equal(NoData a, NoData b) {
    return a.exists == b.exists && (!a.exists || a.value == b.value || (isnan(a.value) && isnan(b.value)));
}

static const struct {
    const char *name;
    int parts;
    double lowest, beyond; /* an integer type's range; the upper end is exact in a double, and not held */
} wide_types[] = {
    [WIDE_NONE] = {"", 1},
    [WIDE_U32] = {"u32", 2, 0, 0x1p32},
    [WIDE_S32] = {"s32", 2, -0x1p31, 0x1p31},
    [WIDE_U64] = {"u64", 4, 0, 0x1p64},
    [WIDE_S64] = {"s64", 4, -0x1p63, 0x1p63},
    [WIDE_F64] = {"double", 4},
};

WideType wide_type_of(bool is_float, bool is_signed, int bits) {
    if (is_float)
        return bits == 64 ? WIDE_F64 : WIDE_NONE;
    if (bits == 32)
        return is_signed ? WIDE_S32 : WIDE_U32;
    if (bits == 64)
        return is_signed ? WIDE_S64 : WIDE_U64;
    return WIDE_NONE;
}

int wide_parts(WideType type) {
    return wide_types[type].parts;
}

const char *wide_name(WideType type) {
    return wide_types[type].name;
}

typedef union {
    uint32_t u32;
    int32_t s32;
    uint64_t u64;
    int64_t s64;
    double f64;
} WideSample;

bool wide_store(WideType type, void *bytes, double value) {
    WideSample sample = {.f64 = value};
    if (type != WIDE_F64 &&
        !(value >= wide_types[type].lowest && value < wide_types[type].beyond && value == floor(value)))
        return false;
    if (type == WIDE_U32)
        sample.u32 = (uint32_t)value;
    else if (type == WIDE_S32)
        sample.s32 = (int32_t)value;
    else if (type == WIDE_U64)
        sample.u64 = (uint64_t)value;
    else if (type == WIDE_S64)
        sample.s64 = (int64_t)value;
    memcpy(bytes, &sample, wide_parts(type) * sizeof(uint16_t));
    return true;
}
