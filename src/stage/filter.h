/* A filter's descriptor, and the checked stages that pipeline text becomes. */
#pragma once

#include <stdint.h>

#include "base/arena.h"
#include "base/choices.h"
#include "base/text.h"
#include "engine/graph.h"
#include "nodes/formula/terms.h"
#include "nodes/kernel.h"
#include "stage/conduct.h"
#include "stage/image.h"

typedef struct Build Build;
typedef struct Stage Stage;

/* Each names the members of Arg that it sets. */
typedef enum {
    PARAM_CHOICE,     /* choice */
    PARAM_CHOICES,    /* text: `std,median`; see arg_lists() */
    PARAM_NAME,       /* named: a new one */
    PARAM_SWITCH,     /* yes: `yes` or `no` */
    PARAM_NUMBER,     /* number */
    PARAM_INTEGER,    /* number */
    PARAM_PERCENT,    /* number: `20` or `20%`, both 20 */
    PARAM_LEVEL,      /* number, percent: a value, or a share of white */
    PARAM_FACTOR,     /* number, percent: `1.5` or `150%`; see build_factor() */
    PARAM_LIST,       /* count, list: `4,8,16` */
    PARAM_NUMBERS,    /* count, axes: `2`, `2x1`, `2x1x0.5`; one number fills x and y; the rest are 0 */
    PARAM_INTEGERS,   /* the same, whole */
    PARAM_ENDS,       /* count, axes, highs: as PARAM_INTEGERS, each `N` or `LOW:HIGH` */
    PARAM_RANGE,      /* axes[0], highs[0]: `N` or `N:M` */
    PARAM_SIZE,       /* count, axes, percents: `WxH[xD]`, `Wx` or `xH` (the other is 0), `50%`, `50%x25%` */
    PARAM_REGION,     /* axes, percents, is_shape, and with yes, highs: `WxH`, `WxH+X+Y`, `50%`, `16:9` */
    PARAM_PLACE,      /* axes, as shares of the room before it, and highs, as offsets: `north`, `+X+Y` */
    PARAM_FILL,       /* as PARAM_LEVEL, or with yes, colour: `#rrggbbaa`, `navy`, `clear` */
    PARAM_AXES,       /* axes, each 0 or 1, and yes for `yes`: `no`, `yes` (all), `x`, `xy`, ... */
    PARAM_COLOUR,     /* colour, opaque: `rrggbb`, `#rgb`, `red` */
    PARAM_COLOURS,    /* count, list: three numbers for each of `black,red,ffff00` */
    PARAM_PALETTE,    /* as PARAM_COLOURS, or else as PARAM_OPERAND */
    PARAM_KERNEL,     /* kernel: a file or a [matrix] */
    PARAM_WINDOW,     /* kernel: a size, a named shape, a file or a [matrix] */
    PARAM_ARRAY,      /* array: a .npy file or a [row] */
    PARAM_OPERAND,    /* path, branch or named, or else number and percent */
    PARAM_EXPRESSION, /* count, expression: several only in SCOPE_PIXEL */
    PARAM_INPUT,      /* path: a file to read, with -O's placeholders; or named */
    PARAM_OUTPUT,     /* path: a file to write, with -O's placeholders */
} ParamType;

/* Which names an expression may use: those of `expr`, of a stencil's map and weight, or of its reduction. */
typedef enum { SCOPE_PIXEL = 1, SCOPE_CELL = 2, SCOPE_REDUCE = 4 } Scope;

typedef struct {
    const char *name; /* lower case; a positional one is shown in upper case, and may be given as a key too */
    ParamType type;
    bool positional;
    bool required;
    const char *fallback; /* the default as a user would type it; NULL if there is none, or `help` tells it */
    double min, max;      /* of each number; no bounds when both are 0 */
    bool above_min;       /* `min` itself is refused */
    const char *choices;  /* "a|b|c": words accepted ahead of `type`'s own values */
    const char *help;     /* one sentence */
    bool is_length;  /* it may end in a unit, which stage/lengths.h turns into pixels; a window always may */
    bool takes_unit; /* it may end in a unit, which the filter heeds itself */
    bool takes_time; /* it may have a fourth number, or axis, for time */
    Scope scope;     /* of a PARAM_EXPRESSION */
} Param;

enum { MAX_ARRAY_RANK = 5 };

/* In C order. */
typedef struct {
    int rank;
    int size[MAX_ARRAY_RANK];
    const double *values;
} Array;

typedef struct {
    int count;
    const Stage *stages;
} Chain;

/* What one `as` stage calls its image. */
typedef struct ImageName {
    const struct ImageName *earlier;
    Span text;
    size_t position; /* in the pipeline's text */
} ImageName;

typedef struct {
    const char *name;
    bool given;          /* by the user; otherwise the rest holds the fallback, or zeros */
    Excerpt excerpt;     /* of the value, or of the stage's name if not given */
    Span text;           /* of the value, with its variables filled in */
    const char *choices; /* the Param's */
    int choice;          /* the index among them, or -1 */
    bool yes, percent, is_shape;
    double colour[4]; /* red, green, blue and alpha, from 0 to 1 */
    double number;
    int count; /* how many were written */
    double axes[IMAGE_AXIS_COUNT], highs[IMAGE_AXIS_COUNT];
    const Unit *unit;                 /* of its numbers; NULL for pixels */
    const struct WindowShape *window; /* of a window with a unit, which has no kernel yet */
    bool percents[AXIS_COUNT];
    const double *list;
    const Kernel *kernel;
    const Array *array;
    const char *path; /* as the process can open it */
    const Chain *branch;
    const ImageName *named;
    const Terms *expression;
} Arg;

typedef struct {
    const char *name;
    const char *summary; /* one line, for --list */
    const char *details; /* the definition, in plain sentences; may be NULL */
    const char *example; /* a pipeline that runs on any RGB photo of 64x64 or more, and needs no other file */
    const Param *params; /* positional ones first; ends with {0}; may be NULL */
    bool takes_operands; /* any other KEY=VALUE is a named PARAM_OPERAND */
    Conduct conduct;     /* as it usually is */
    bool gathers_sections; /* takes pages that differ, through Build.gathered */
    bool only_saves;       /* so a pipeline that ends in it needs no output */
    bool sizes_by_samples; /* the result's size depends on the samples */
    bool counts_by_size;   /* the number of its pages depends on the size */
    int variant;           /* tells apart filters that share functions */
    /* Optional; runs once, after parsing. Refuses, with fail_at(), what is wrong for every image, and may
     * leave work that all images share in stage->prepared. */
    bool (*prepare)(Stage *stage, Arena *arena, Error *error);
    /* Optional: the conduct, where that depends on the arguments or on the image, which is not yet decoded.
     */
    Conduct (*conduct_on)(Build *build, const Stage *stage, Image image);
    /* Adds the stage's nodes for one image. Fails through graph_fail(). Runs on many threads at once. */
    Image (*build)(Build *build, const Stage *stage, Image in);
    /* Optional: as the first stage, how many times smaller a decoder may make an upright image of this size.
     */
    double (*allowed_shrink)(const Stage *stage, int width, int height);
    bool passes_shrink; /* it treats each pixel alone, so the next stage may count as the first, or even go
                           before it */
} Filter;

struct Stage {
    const Filter *filter;
    int index;       /* from 1, in the order of the text, branches included */
    Excerpt excerpt; /* of the whole stage */
    int arg_count;
    const Arg *args; /* one for each Param, in order, then the named operands */
    const void *prepared;
};

static inline bool filter_makes_table(const Filter *filter) {
    return filter->conduct.effect == EFFECT_TABULATES;
}

/* NULL if the filter has no such parameter. */
const Arg *stage_arg(const Stage *stage, const char *name);

/* Whether the value is this one of its choices. */
bool arg_is(const Arg *arg, const char *choice);

/* Whether a PARAM_CHOICES has this among its words. */
bool arg_lists(const Arg *arg, const char *choice);

/* Whether a PARAM_OPERAND is an image, and no number. */
static inline bool arg_is_image(const Arg *arg) {
    return arg->path || arg->branch || arg->named;
}

static inline double arg_level(const Arg *arg, double white) {
    return arg->percent ? arg->number * white / 100 : arg->number;
}

/* A per-axis value, or `otherwise` where the user gave none. */
static inline int arg_axis(const Arg *arg, Axis axis, int otherwise) {
    return arg->count > (axis == AXIS_Z ? 2 : 0) ? (int)arg->axes[axis] : otherwise;
}
