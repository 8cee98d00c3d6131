/* Gabor filters and banks of them.
 *
 * With a round envelope the complex kernel is the product of one along x and one along y. Splitting each into
 * its cosine and sine gives four real sums, which also serve the mirrored angle, 180 degrees minus this one.
 * Where several angles' magnitudes are combined, one node does all of that. Otherwise each sum is a node.
 */
#include <math.h>

#include "base/sizes.h"
#include "nodes/linear/direct.h"
#include "nodes/linear/linear.h"
#include "nodes/linear/waves.h"
#include "nodes/move.h"
#include "nodes/pointwise.h"
#include "stage/material.h"

// clang-format off
#define EACH_PART(X) \
    X(MAGNITUDE, "magnitude") X(REAL, "real") X(IMAGINARY, "imag")
// clang-format on
typedef enum { EACH_PART(CHOICE_CONSTANT) } Part;
// clang-format off
#define EACH_COMBINE(X) \
    X(MAXIMUM, "max") X(MEAN, "mean") X(CHANNELS, "channels")
// clang-format on
typedef enum { EACH_COMBINE(CHOICE_CONSTANT) } Combine;

enum { MOST_RADIUS = 2047, MOST_FILTERS = 1024 };

/* One wavelength's filters. */
typedef struct {
    Graph *graph;
    Node *image;
    Footprint footprint;
    double wavelength, sigma, aspect, phase;
    Part part;
    bool removes_dc;
    int angles;
    double first_degrees;
    Node *blurred; /* by the round envelope, for dc=remove */
} Scale;

/* The envelope under cos and under sin, along x and along y; NULL where a sine is zero throughout. */
typedef struct {
    const double *across[2], *down[2];
    double gain; /* of the cosines' product on a flat image */
} Factors;

/* The image under each factor along x, times each along y. */
typedef struct {
    Node *sums[2][2];
    double gain;
} Products;

static double sigma_of(const Stage *stage, double wavelength) {
    const Arg *sigma = stage_arg(stage, "sigma");
    return sigma->given ? sigma->number : 0.56 * wavelength;
}

static double radius_of(const Stage *stage, double wavelength) {
    return ceil(3 * sigma_of(stage, wavelength) * fmax(1, 1 / stage_arg(stage, "aspect")->number) - 1e-9);
}

static Node *mixed(Graph *graph, Node *a, double a_weight, Node *b, double b_weight) {
    if (!b || b_weight == 0)
        return pointwise_affine(graph, a, a_weight, 0);
    if (!a || a_weight == 0)
        return pointwise_affine(graph, b, b_weight, 0);
    return pointwise(graph, "add", POINT_MIX, a, b, (PointConstants){{(float)a_weight, (float)b_weight}});
}

static Node *magnitude(Graph *graph, Node *real, Node *imaginary) {
    return pointwise(graph, "magnitude", POINT_HYPOTENUSE, real, imaginary, (PointConstants){0});
}

static const double *wave(const Scale *scale, double frequency, bool sine) {
    int size = scale->footprint.size[AXIS_X], radius = size / 2;
    double *weights = gaussian_weights(scale->graph, scale->sigma, size);
    for (int i = 0; i < size; i++)
        weights[i] *= (sine ? sin : cos)(frequency * (i - radius));
    return weights;
}

static Factors factors_at(const Scale *scale, double angle) {
    size_t size = (size_t)scale->footprint.size[AXIS_X];
    double frequency = 2 * M_PI / scale->wavelength;
    Factors factors = {{wave(scale, frequency * cos(angle), false)},
                       {wave(scale, frequency * sin(angle), false)}};
    if (fabs(cos(angle)) > 1e-12)
        factors.across[1] = wave(scale, frequency * cos(angle), true);
    if (fabs(sin(angle)) > 1e-12)
        factors.down[1] = wave(scale, frequency * sin(angle), true);
    factors.gain = weights_sum(factors.across[0], size) * weights_sum(factors.down[0], size);
    return factors;
}

static Products products_at(const Scale *scale, double angle) {
    Graph *graph = scale->graph;
    size_t size = (size_t)scale->footprint.size[AXIS_X];
    Factors factors = factors_at(scale, angle);
    Products products = {.gain = factors.gain};
    for (int y_sine = 0; y_sine < 2 && factors.down[y_sine]; y_sine++) {
        Footprint pass = footprint_along(&scale->footprint, AXIS_Y, scale->image);
        Node *columns = direct_sum(graph, scale->image, &pass, factors.down[y_sine]);
        pass = footprint_along(&scale->footprint, AXIS_X, columns);
        pass.edge.value = (float)(pass.edge.value * weights_sum(factors.down[y_sine], size));
        for (int x_sine = 0; x_sine < 2 && factors.across[x_sine]; x_sine++)
            products.sums[x_sine][y_sine] = direct_sum(graph, columns, &pass, factors.across[x_sine]);
    }
    return products;
}

/* `sign` is -1 for the mirrored angle. The phase turns the result, and so leaves the magnitude alone. */
static Node *separable_response(const Scale *scale, const Products *products, double sign) {
    Graph *graph = scale->graph;
    Node *cosines = mixed(graph, products->sums[0][0], 1, scale->blurred, -products->gain);
    if (scale->part == MAGNITUDE && products->sums[1][1]) {
        Node *terms[] = {cosines, products->sums[1][1], products->sums[0][1], products->sums[1][0]};
        return pointwise_nodes(graph, "magnitude", POINT_MIXED_HYPOTENUSE, terms, 4,
                               (PointConstants){{(float)-sign, (float)sign}});
    }
    Node *real = mixed(graph, cosines, 1, products->sums[1][1], -sign);
    Node *imaginary = mixed(graph, products->sums[0][1], 1, products->sums[1][0], sign);
    if (scale->part == MAGNITUDE)
        return magnitude(graph, real, imaginary);
    double turn = scale->phase - (scale->part == IMAGINARY ? M_PI / 2 : 0);
    return mixed(graph, real, cos(turn), imaginary, -sin(turn));
}

static Node *general_part(const Scale *scale, double angle, double phase) {
    int size = scale->footprint.size[AXIS_X], radius = size / 2;
    size_t count = (size_t)size * size;
    double *envelope = graph_alloc(scale->graph, count, sizeof *envelope);
    double *weights = graph_alloc(scale->graph, count, sizeof *weights);
    for (size_t i = 0; i < count; i++) {
        int x = (int)(i % size) - radius, y = (int)(i / size) - radius;
        double along = x * cos(angle) + y * sin(angle),
               beside = (y * cos(angle) - x * sin(angle)) * scale->aspect;
        envelope[i] = exp(-0.5 * (pow(along / scale->sigma, 2) + pow(beside / scale->sigma, 2)));
        weights[i] = envelope[i] * cos(2 * M_PI * along / scale->wavelength + phase);
    }
    double total = weights_sum(envelope, count),
           dc = scale->removes_dc ? weights_sum(weights, count) / total : 0;
    for (size_t i = 0; i < count; i++)
        weights[i] = (weights[i] - dc * envelope[i]) / total;
    Node *part = linear_kernel(scale->graph, scale->image, &scale->footprint, weights);
    graph_discard(scale->graph, weights);
    graph_discard(scale->graph, envelope);
    return part;
}

static Node *general_response(const Scale *scale, double angle) {
    Node *first = general_part(scale, angle, scale->phase - (scale->part == IMAGINARY ? M_PI / 2 : 0));
    return scale->part == MAGNITUDE
               ? magnitude(scale->graph, first, general_part(scale, angle, scale->phase - M_PI / 2))
               : first;
}

/* Responses are folded in as they are made, so that few are alive at once. */
typedef struct {
    Combine combine;
    Node **responses;
    Node *combined;
    int count;
} Bank;

static void add_response(Graph *graph, Bank *bank, int index, Node *response) {
    bank->responses[index] = response;
    if (!bank->combined)
        bank->combined = response;
    else if (bank->combine == MAXIMUM)
        bank->combined =
            pointwise(graph, "maximum", POINT_MAXIMUM, bank->combined, response, (PointConstants){0});
    else if (bank->combine == MEAN)
        bank->combined = mixed(graph, bank->combined, 1, response, 1);
}

static double degrees_of(const Scale *scale, int k) {
    return scale->first_degrees + 180.0 * k / scale->angles;
}

static double angle_of(const Scale *scale, int k) {
    return fmod(degrees_of(scale, k), 360) * M_PI / 180;
}

/* The number of the angle that mirrors angle `k`, or `k` if there is none. */
static int mirror_of(const Scale *scale, int k) {
    for (int other = 0; other < scale->angles; other++)
        if (fabs(remainder(degrees_of(scale, k) + degrees_of(scale, other) - 180, 360)) < 1e-9)
            return other;
    return k;
}

/* From the centre on. */
static const float *last_half(const Scale *scale, const double *factor) {
    if (!factor)
        return NULL;
    int radius = scale->footprint.size[AXIS_X] / 2;
    float *half = graph_alloc(scale->graph, (size_t)radius + 1, sizeof *half);
    for (int i = 0; i <= radius; i++)
        half[i] = (float)factor[radius + i];
    return half;
}

static Node *combined_magnitudes(const Scale *scale, Combine combine) {
    Wave *waves = graph_alloc(scale->graph, (size_t)scale->angles, sizeof *waves);
    WaveBank bank = {waves, .radius = scale->footprint.size[AXIS_X] / 2, .adds = combine == MEAN};
    for (int k = 0; k < scale->angles; k++) {
        int mirror = mirror_of(scale, k);
        if (mirror < k)
            continue;
        Factors factors = factors_at(scale, angle_of(scale, k));
        Wave *next = &waves[bank.count++];
        *next = (Wave){.share_of_level = (float)factors.gain, .has_mirror = mirror > k};
        for (int sine = 0; sine < 2; sine++) {
            next->down[sine] = last_half(scale, factors.down[sine]);
            next->along[sine] = last_half(scale, factors.across[sine]);
        }
    }
    return waves_magnitudes(scale->graph, scale->image, &scale->footprint, scale->blurred, bank);
}

static void add_scale(Scale *scale, Bank *bank, int first) {
    /* Beyond this many taps a side, two Fourier transforms beat the separable passes. */
    enum { LONGEST_SEPARABLE = 101 };
    Graph *graph = scale->graph;
    bool separable = scale->aspect == 1 &&
                     (scale->footprint.size[AXIS_X] <= LONGEST_SEPARABLE || !node_is_finite(scale->image));
    if (separable && scale->removes_dc) {
        const double *envelope = wave(scale, 0, false);
        scale->blurred = linear_separable(graph, scale->image, &scale->footprint,
                                          (const double *[]){envelope, envelope, NULL});
    }
    /* One angle has too few sums to repay the bank's laying out of its input. */
    if (separable && scale->angles > 1 && scale->part == MAGNITUDE && bank->combine != CHANNELS &&
        waves_suit(graph, scale->image, &scale->footprint)) {
        add_response(graph, bank, first, combined_magnitudes(scale, bank->combine));
        return;
    }
    for (int k = 0; k < scale->angles; k++) {
        if (bank->responses[first + k])
            continue;
        if (!separable) {
            add_response(graph, bank, first + k, general_response(scale, angle_of(scale, k)));
            continue;
        }
        Products products = products_at(scale, angle_of(scale, k));
        add_response(graph, bank, first + k, separable_response(scale, &products, 1));
        int mirror = mirror_of(scale, k);
        if (mirror > k)
            add_response(graph, bank, first + mirror, separable_response(scale, &products, -1));
    }
}

static Node *as_channels(Graph *graph, const Bank *bank, int channels) {
    int count = bank->count * channels;
    ChannelSource *sources = graph_alloc(graph, (size_t)count, sizeof *sources);
    for (int i = 0; i < count; i++)
        sources[i] = (ChannelSource){bank->responses[i % bank->count], i / bank->count};
    return move_channels(graph, sources, count);
}

static Image build_gabor(Build *build, const Stage *stage, Image image) {
    Graph *graph = &build->graph;
    const Arg *wavelengths = stage_arg(stage, "wavelength");
    int angles = (int)stage_arg(stage, "angles")->number, widest = 0;
    for (int i = 0; i < wavelengths->count; i++)
        widest = int_max(widest, (int)radius_of(stage, wavelengths->list[i]));
    Kernel window = kernel_box(2 * widest + 1, 2 * widest + 1, 1);
    Footprint footprint = footprint_of(build, stage, &window, false, &image);
    Material material = material_of(build, stage, image, ALPHA_KEEP, NULL);

    Bank bank = {(Combine)stage_arg(stage, "combine")->choice, .count = wavelengths->count * angles};
    bank.responses = graph_alloc(graph, (size_t)bank.count, sizeof(Node *));
    for (int i = 0; i < wavelengths->count; i++) {
        double wavelength = wavelengths->list[i];
        Scale scale = {graph,
                       material.data,
                       footprint,
                       wavelength,
                       sigma_of(stage, wavelength),
                       stage_arg(stage, "aspect")->number,
                       stage_arg(stage, "phase")->number * M_PI / 180,
                       (Part)stage_arg(stage, "part")->choice,
                       arg_is(stage_arg(stage, "dc"), "remove"),
                       angles,
                       stage_arg(stage, "angle")->number};
        int radius = (int)radius_of(stage, wavelength);
        for (Axis axis = AXIS_X; axis < AXIS_Z; axis++) {
            scale.footprint.size[axis] = 2 * radius + 1;
            scale.footprint.anchor[axis] = radius;
            scale.footprint.offset[axis] += widest - radius;
        }
        scale.footprint.bank.kernels = (scale.part == MAGNITUDE ? 2 : 1) * angles;
        scale.footprint.bank.planes = material.data->shape.channels * (bank.combine == CHANNELS ? angles : 1);
        int first_node = graph->node_count;
        add_scale(&scale, &bank, i * angles);
        /* The next wavelength's transforms have other tiles, and would have each of these stored apart. */
        if (i + 1 < wavelengths->count && bank.combine != CHANNELS)
            bank.combined->stored = graph_has_kind(graph, first_node, NODE_FOURIER_SUM);
    }
    Node *result =
        bank.combine == MEAN ? pointwise_affine(graph, bank.combined, 1.0 / bank.count, 0) : bank.combined;
    if (bank.combine == CHANNELS && bank.count > 1) {
        if (material.mode == ALPHA_WEIGHTED)
            graph_fail(graph, "combine=channels cannot go with alpha=weighted");
        result = as_channels(graph, &bank, material.data->shape.channels);
        traits_recolour(&image.traits, COLOUR_BANDS, material.mode == ALPHA_KEEP);
    }
    image.node = material_finish(build, &material, result, &footprint);
    return image;
}

static bool prepare_gabor(Stage *stage, Arena *arena, Error *error) {
    (void)arena;
    const Arg *wavelengths = stage_arg(stage, "wavelength");
    if (wavelengths->count * stage_arg(stage, "angles")->number > MOST_FILTERS)
        return fail_at(error, stage->excerpt, "the bank is over the limit of 1,024 filters");
    for (int i = 0; i < wavelengths->count; i++)
        if (radius_of(stage, wavelengths->list[i]) > MOST_RADIUS)
            return fail_at(error, stage->excerpt,
                           "the kernel would be over the limit of 4096x4096 cells; use a smaller sigma");
    return true;
}

const Filter gabor_filter = {
    .name = "gabor",
    .summary = "Gabor filter, or a bank of them",
    .details = "Correlates with G * exp(i * (2 pi x' / wavelength + phase)), where x' = x cos(angle) + y "
               "sin(angle), y' = y cos(angle) - x sin(angle), and G = exp(-(x'^2 + aspect^2 y'^2) / (2 "
               "sigma^2)) is scaled to sum 1 on a square of radius ceil(3 sigma * max(1, 1 / aspect)). Angle "
               "0 finds vertical stripes.",
    .example = "gabor 8 angles=4",
    .params =
        (const Param[]){
            {"wavelength", PARAM_LIST, .positional = true, .required = true, .min = 1e-3, .is_length = true,
             .max = MAX_SIDE, .help = "The stripes' period in pixels, or several."},
            {"angle", PARAM_NUMBER, .fallback = "0",
             .help = "The direction across the stripes, in degrees from +x towards +y."},
            {"angles", PARAM_INTEGER, .fallback = "1", .min = 1, .max = MOST_FILTERS,
             .help = "How many directions, spread evenly over 180 degrees."},
            {"sigma", PARAM_NUMBER, .min = 0, .max = MAX_SIGMA, .above_min = true, .is_length = true,
             .help = "The envelope's width; by default 0.56 of the wavelength."},
            {"aspect", PARAM_NUMBER, .fallback = "1", .min = 0, .max = 1000, .above_min = true,
             .help = "Below 1, the envelope is longer along the stripes."},
            {"phase", PARAM_NUMBER, .fallback = "0", .help = "In degrees."},
            {"part", PARAM_CHOICE, .fallback = "magnitude", .choices = CHOICES_OF(EACH_PART),
             .help = "Which part of the complex response."},
            {"combine", PARAM_CHOICE, .fallback = "max", .choices = CHOICES_OF(EACH_COMBINE),
             .help = "What becomes of a bank's responses; channels are ordered by input channel, "
                     "wavelength and angle."},
            {"dc", PARAM_CHOICE, .fallback = "keep", .choices = "keep|remove",
             .help = "With remove, a flat image gives 0."},
            EDGE_PARAM,
            ALPHA_PARAM("keep"),
            {0}},
    .conduct = {EFFECT_MEASURES, MISSING_SPREADS},
    .prepare = prepare_gabor,
    .build = build_gabor,
};
