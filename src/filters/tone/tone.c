/* The filters that take each sample through one curve, and normalize. */
#include <math.h>

#include "nodes/pointwise.h"
#include "nodes/statistics.h"
#include "stage/material.h"

typedef Node *Curve(Build *build, const Stage *stage, Image in);

static Node *absolute(Build *build, const Stage *stage, Image in) {
    (void)stage;
    if (is_unsigned(in.node))
        return in.node;
    return pointwise(&build->graph, "abs", POINT_ABSOLUTE, in.node, NULL, (PointConstants){0});
}

static Node *inverted(Build *build, const Stage *stage, Image in) {
    (void)stage;
    double white = image_white(in);
    return pointwise_typed(&build->graph, "invert", POINT_INVERT, in.node, white, 0,
                           white == sample_white(in.node->shape.type));
}

static Node *clipped(Build *build, const Stage *stage, Image in) {
    double low = arg_level(stage_arg(stage, "low"), image_white(in)),
           high = arg_level(stage_arg(stage, "high"), image_white(in));
    if (low > high)
        graph_fail(&build->graph, "LOW comes to %g, which is above HIGH, %g", low, high);
    return pointwise_typed(&build->graph, "clip", POINT_CLIP, in.node, low, high, true);
}

static Node *gamma_corrected(Build *build, const Stage *stage, Image in) {
    double gamma = stage_arg(stage, "g")->number;
    if (gamma == 1)
        return in.node;
    return pointwise(&build->graph, "gamma", POINT_GAMMA, in.node, NULL,
                     (PointConstants){{(float)image_white(in), (float)(1 / gamma)}});
}

static Node *levelled(Build *build, const Stage *stage, Image in) {
    Graph *graph = &build->graph;
    double white = image_white(in), low = arg_level(stage_arg(stage, "low"), white),
           high = arg_level(stage_arg(stage, "high"), white);
    if (low == high)
        graph_fail(graph, "LOW and HIGH both come to %g; for a sharp step, use `threshold`", low);
    /* In two steps, so that a narrow range far from 0 loses no digits. */
    Node *stretched =
        pointwise_affine(graph, pointwise_affine(graph, in.node, 1, -low), white / (high - low), 0);
    return pointwise_typed(graph, "clip", POINT_CLIP, stretched, 0, white, true);
}

static Node *contrasted(Build *build, const Stage *stage, Image in) {
    /* A weaker curve is within 1e-5 of a straight line, and floats would not compute it as closely. */
    const double least_gain = 0.05;
    double gain = stage_arg(stage, "n")->number, white = image_white(in);
    if (fabs(gain) < least_gain)
        return pointwise_typed(&build->graph, "clip", POINT_CLIP, in.node, 0, white, true);
    return pointwise(&build->graph, "contrast", gain > 0 ? POINT_CONTRAST : POINT_UNDO_CONTRAST, in.node,
                     NULL,
                     (PointConstants){{(float)white, (float)(fabs(gain) / 4), (float)tanh(fabs(gain) / 4)}});
}

static Node *posterized(Build *build, const Stage *stage, Image in) {
    return pointwise(&build->graph, "posterize", POINT_POSTERIZE, in.node, NULL,
                     (PointConstants){{(float)image_white(in), (float)stage_arg(stage, "n")->number - 1}});
}

enum { ABS, INVERT, CLIP, GAMMA, LEVELS, CONTRAST, POSTERIZE };

static Image build_tone(Build *build, const Stage *stage, Image image) {
    static Curve *const curves[] = {absolute, inverted,   clipped,   gamma_corrected,
                                    levelled, contrasted, posterized};
    Material material = material_of(build, stage, image, ALPHA_KEEP, NULL);
    Node *result = curves[stage->filter->variant](build, stage, (Image){material.data, image.traits});
    image.node = material_finish(build, &material, result, NULL);
    if (stage->filter->variant >= LEVELS) /* these clip */
        image.traits.values.overshoot = 0;
    for (int i = 0; stage->filter->variant == CLIP && i < 2; i++)
        traits_admit(&image.traits, arg_level(stage_arg(stage, i ? "high" : "low"), image_white(image)));
    return image;
}

static Conduct clip_conduct(Build *build, const Stage *stage, Image image) {
    (void)build;
    double white = image_white(image);
    bool is_within =
        arg_level(stage_arg(stage, "low"), white) >= 0 && arg_level(stage_arg(stage, "high"), white) <= white;
    return (Conduct){is_within ? EFFECT_DEPICTS : EFFECT_ADJUSTS, MISSING_STAYS};
}

static Image build_normalize(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    double tails = stage_arg(stage, "tails")->number / 100;
    bool all_slices = build_spans_slices(build, stage, &image);
    Material material = material_of(build, stage, image, ALPHA_KEEP, NULL);
    Node *range = statistics_range(graph, material_with_gaps(build, &material), tails, all_slices,
                                   image.traits.values.fidelity < VALUES_SELECTED);
    Node *stretched = statistics_stretch(graph, material.data, range, image_white(image), tails > 0);
    image.node = material_finish(build, &material, stretched, NULL);
    image.traits.values.overshoot = tails > 0 ? INFINITY : 0;
    return image;
}

static bool prepare_clip(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *low = stage_arg(stage, "low"), *high = stage_arg(stage, "high");
    return low->percent != high->percent || low->number <= high->number ||
           fail_at(error, high->excerpt, "clip: HIGH must not be below LOW");
}

static bool prepare_levels(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *low = stage_arg(stage, "low"), *high = stage_arg(stage, "high");
    return low->percent != high->percent || low->number != high->number ||
           fail_at(error, high->excerpt,
                   "levels: HIGH must differ from LOW; for a sharp step, use `threshold`");
}

static bool prepare_normalize(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *tails = stage_arg(stage, "tails");
    return tails->number < 50 ||
           fail_at(error, tails->excerpt, "normalize: tails must be below 50%%, since it counts at each end");
}

const Filter abs_filter = {
    .name = "abs",
    .summary = "Absolute value",
    .example = "laplacian | abs",
    .params = (const Param[]){SAMPLE_ALPHA_PARAM, {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS, .keeps_bilevel = true},
    .variant = ABS,
    .build = build_tone,
};

const Filter invert_filter = {
    .name = "invert",
    .summary = "Negative",
    .details = "white - v.",
    .example = "invert",
    .params = (const Param[]){SAMPLE_ALPHA_PARAM, {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS, .keeps_bilevel = true},
    .variant = INVERT,
    .build = build_tone,
};

const Filter clip_filter = {
    .name = "clip",
    .summary = "Limit values to a range",
    .details = "NaN stays NaN. It makes a picture only if both limits lie within 0 to white.",
    .example = "clip 10% 90%",
    .params =
        (const Param[]){
            {"low", PARAM_LEVEL, .positional = true, .required = true, .help = "Lower values become this."},
            {"high", PARAM_LEVEL, .positional = true, .required = true, .help = "Higher values become this."},
            SAMPLE_ALPHA_PARAM,
            {0}},
    .conduct = {EFFECT_DEPICTS, MISSING_STAYS},
    .conduct_on = clip_conduct,
    .variant = CLIP,
    .prepare = prepare_clip,
    .build = build_tone,
};

const Filter gamma_filter = {
    .name = "gamma",
    .summary = "Brighten or darken the middle tones",
    .details = "white * (v / white)^(1 / G). A negative value, such as sharpening leaves, keeps its sign.",
    .example = "gamma 1.4",
    .params = (const Param[]){{"g", PARAM_NUMBER, .positional = true, .required = true, .min = 0.001,
                               .max = 1000, .help = "Above 1 brightens, below 1 darkens."},
                              SAMPLE_ALPHA_PARAM,
                              {0}},
    .conduct = {EFFECT_ADJUSTS, MISSING_STAYS},
    .variant = GAMMA,
    .build = build_tone,
};

const Filter levels_filter = {
    .name = "levels",
    .summary = "Stretch a range of values to fill the whole",
    .details =
        "Linear between the two, and clipped beyond them. With LOW above HIGH the result is a negative.",
    .example = "levels 10% 90%",
    .params =
        (const Param[]){
            {"low", PARAM_LEVEL, .positional = true, .required = true, .help = "This value becomes 0."},
            {"high", PARAM_LEVEL, .positional = true, .required = true, .help = "This value becomes white."},
            SAMPLE_ALPHA_PARAM,
            {0}},
    .conduct = {EFFECT_DEPICTS, MISSING_STAYS},
    .variant = LEVELS,
    .prepare = prepare_levels,
    .build = build_tone,
};

const Filter contrast_filter = {
    .name = "contrast",
    .summary = "Raise or lower the contrast, keeping black and white",
    .details = "The logistic curve 1 / (1 + exp(-N * (v / white - 1/2))), scaled so that 0 and white stay. "
               "Values beyond them are clipped.",
    .example = "contrast 5",
    .params =
        (const Param[]){{"n", PARAM_NUMBER, .positional = true, .required = true, .min = -100, .max = 100,
                         .help = "The gain: 3 is mild and 10 is strong. A negative one undoes it."},
                        SAMPLE_ALPHA_PARAM,
                        {0}},
    .conduct = {EFFECT_DEPICTS, MISSING_STAYS, .keeps_bilevel = true},
    .variant = CONTRAST,
    .build = build_tone,
};

const Filter posterize_filter = {
    .name = "posterize",
    .summary = "Reduce each channel to a few levels",
    .details = "Each value becomes the nearest of N levels, evenly spaced from 0 to white.",
    .example = "posterize 4",
    .params = (const Param[]){{"n", PARAM_INTEGER, .positional = true, .required = true, .min = 2,
                               .max = 65536, .help = "How many levels."},
                              SAMPLE_ALPHA_PARAM,
                              {0}},
    .conduct = {EFFECT_DEPICTS, MISSING_STAYS, .keeps_bilevel = true},
    .variant = POSTERIZE,
    .build = build_tone,
};

const Filter normalize_filter = {
    .name = "normalize",
    .summary = "Stretch the values to fill the range",
    .details = "Takes the least colour value to 0 and the greatest to white, by one scale for all channels. "
               "NaN and infinities are not measured. The tails end up beyond 0 and white, where an integer "
               "output clips them. If both ends are equal, nothing changes. A hyperstack's channels are "
               "measured apart, and so are its time points unless time is the third axis.",
    .example = "normalize tails=0.5%",
    .params = (const Param[]){{"tails", PARAM_PERCENT, .fallback = "0%", .max = 50,
                               .help = "The share of the samples to leave out at each end."},
                              PAGES_PARAM,
                              SAMPLE_ALPHA_PARAM,
                              {0}},
    .conduct = {EFFECT_DEPICTS, MISSING_SKIPPED},

    .prepare = prepare_normalize,
    .build = build_normalize,
};
