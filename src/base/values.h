/* What an image's numbers mean, and how that follows from what each stage does to them. */
#pragma once

#include "base/shape.h"

/* How closely samples still follow the input's. It only ever falls. */
typedef enum {
    VALUES_COMPUTED,
    VALUES_AVERAGED, /* weighted means of them, so a scale and an offset still apply */
    VALUES_SELECTED, /* each is one of them, chosen by its value, so a class is still a class */
    VALUES_MOVED,    /* each is one of them, chosen by its place */
} Fidelity;

typedef enum {
    QUANTITY_TONES,    /* on the input's own scale, which its type holds */
    QUANTITY_FIGURES,  /* the results of arithmetic, which need floats */
    QUANTITY_MEASURES, /* sums, derivatives or distances: they need floats, and no clipping is harmless */
    QUANTITY_MASK,     /* 0 or white */
    QUANTITY_CLASSES,  /* what --indexed reads: never mixed by default */
    QUANTITY_LABELS,   /* numbers of regions: never mixed by default, nor rescaled */
} Quantity;

/* The value that marks a file's samples as missing. */
typedef struct {
    bool exists;
    double value;
    SampleType type; /* of that file's samples */
    bool is_decoded; /* the image now has NaN in its place */
} NoData;

/* Samples of 32 or 64 bits, other than float32. While they only move, each travels as 16-bit channels: its
 * bytes in the host's order, two at a time. */
typedef enum { WIDE_NONE, WIDE_U32, WIDE_S32, WIDE_U64, WIDE_S64, WIDE_F64 } WideType;

typedef struct {
    SampleType type; /* the input's, which the output takes by default; float for wide samples */
    WideType wide;
    double white;
    double file_white; /* the input's own, whatever --white says */
    Fidelity fidelity;
    Quantity quantity;
    bool bilevel;          /* every sample is 0 or white, and the file had one bit a sample */
    bool is_picture;       /* a stage such as `normalize` made 0 black and white white */
    bool numbered_by_page; /* labels start anew on each of several pages */
    /* The share of white by which samples may lie out of range on purpose, as sharpening leaves them.
     * Negative once a stage may have put them there by mistake. */
    double overshoot;
    NoData no_data;
} Values;

/* Of an input with its type's own white. */
Values values_new(SampleType type);

/* Whether the input is 16-bit, with a white of its own below 65535. */
bool values_declare_white(const Values *values);
bool values_name_classes(const Values *values); /* labels, or what --indexed reads */
bool values_need_floats(const Values *values);
/* Whether 0 and white say nothing of where the samples lie. */
bool values_are_open_ended(const Values *values);

/* Once samples are mixed they are no longer bilevel, a mask, classes or labels. */
void values_lower(Values *values, Fidelity most);
/* For a stage whose results may lie anywhere. */
void values_compute(Values *values);
/* For a stage whose samples, of `type`, owe nothing to the input's scale. */
void values_renew(Values *values, SampleType type);
/* For a stage that overshoots on purpose, by up to this share of the range. */
void values_overshoot(Values *values, double share);

bool no_data_equal(NoData a, NoData b);

WideType wide_type_of(bool is_float, bool is_signed, int bits); /* WIDE_NONE for other samples */
int wide_parts(WideType type);        /* 16-bit channels for each sample; 1 for WIDE_NONE */
const char *wide_name(WideType type); /* "u32", "double", ... */
/* `bytes` is one sample. False, with nothing stored, if the type does not hold `value` exactly. */
bool wide_store(WideType type, void *bytes, double value);
