/* convlayer against its definition, with every zero written out. */
#include "support/evaluate.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/sizes.h"
#include "filters/linear/convlayer_geometry.h"
#include "support/definitions.h"

typedef enum { INPUT, KERNEL, OUTPUT, PART_COUNT } Part;

typedef struct {
    int axis_count, groups, inputs, outputs; /* the last two in each group */
    Picture kernels;                         /* channel o * inputs + i takes input i to output o */
    Transform transforms[PART_COUNT][AXIS_COUNT];
} Layer;

static void save_weights(const Layer *layer) {
    Shape shape = layer->kernels.shape;
    const char *depth = layer->axis_count == 3 ? text_of("%d, ", shape.slices) : "";
    const char *order = *(const char *)&(int){1} ? "<" : ">";
    const char *header =
        text_of("{'descr': '%sf8', 'fortran_order': False, 'shape': (%d, %d, %s%d, %d)}\n", order,
                layer->groups * layer->outputs, layer->inputs, depth, shape.height, shape.width);
    FILE *file = fopen("w.npy", "wb");
    assert_non_null(file);
    fprintf(file, "\x93NUMPY%c%c%c%c%s", 1, 0, (int)strlen(header), 0, header);
    for (int channel = 0; channel < shape.channels; channel++)
        for (size_t i = (size_t)channel; i < picture_count(layer->kernels); i += (size_t)shape.channels)
            fwrite(&layer->kernels.values[i], sizeof(double), 1, file);
    assert_int_equal(fclose(file), 0);
}

/* With no transforms. `depth` is 0 for two axes. */
static Layer plain_layer(int width, int height, int depth, int groups, int inputs, int outputs) {
    Shape shape = picture_shape(width, height, int_max(depth, 1), groups * inputs * outputs, SAMPLE_F32);
    Layer layer = {depth ? 3 : 2, groups, inputs, outputs, picture_noise(shape)};
    for (Part part = INPUT; part < PART_COUNT; part++)
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
            layer.transforms[part][axis].step = 1;
    save_weights(&layer);
    return layer;
}

static Layer random_layer(bool is_3d) {
    Layer layer = plain_layer(random_int(3, 5), random_int(3, 4), is_3d ? 3 : 0, random_int(1, 2),
                              random_int(1, 2), random_int(1, 2));
    for (Part part = INPUT; part < PART_COUNT; part++) {
        for (int axis = 0; axis < layer.axis_count; axis++) {
            int most = axis == AXIS_Z ? 1 : 2;
            layer.transforms[part][axis] = (Transform){{random_int(0, 1), random_int(0, 1)},
                                                       random_int(1, axis == AXIS_X ? 4 : most + 1),
                                                       {random_int(0, most), random_int(0, most)},
                                                       part != OUTPUT && random_int(0, 1)};
        }
    }
    return layer;
}

static const char *stage_of(const Layer *layer) {
    static const char *const keys[][4] = {{"in-crop", "in-dilation", "pad", "in-flip"},
                                          {"k-crop", "dilation", "k-pad", "flip"},
                                          {"out-crop", "stride", "out-pad"}};
    const char *text = text_of("convlayer w.npy groups=%d", layer->groups);
    for (Part part = INPUT; part < PART_COUNT; part++) {
        const char *crop = "", *step = "", *pad = "", *flip = "", *times = "";
        for (int axis = 0; axis < layer->axis_count; axis++, times = "x") {
            const Transform *t = &layer->transforms[part][axis];
            crop = text_of("%s%s%d:%d", crop, times, t->crop[0], t->crop[1]);
            step = text_of("%s%s%d", step, times, t->step);
            pad = text_of("%s%s%d:%d", pad, times, t->pad[0], t->pad[1]);
            flip = t->flip ? text_of("%s%c", flip, "xyz"[axis]) : flip;
        }
        text = text_of("%s %s=%s %s=%s %s=%s", text, keys[part][0], crop, keys[part][1], step, keys[part][2],
                       pad);
        text = *flip ? text_of("%s %s=%s", text, keys[part][3], flip) : text;
    }
    return text;
}

/* Where sample `i` of `length` goes, or -1 if it is dropped. Sets the new length. */
static int transformed_index(const Transform *t, Part part, int i, int length, int *new_length) {
    int last = length - t->crop[0] - t->crop[1] - 1;
    *new_length = (part == OUTPUT ? last / t->step : last * t->step) + 1 + t->pad[0] + t->pad[1];
    i -= t->crop[0];
    if (i < 0 || i > last || (part == OUTPUT && i % t->step != 0))
        return -1;
    i = (part == OUTPUT ? i / t->step : i * t->step) + t->pad[0];
    return t->flip ? *new_length - 1 - i : i;
}

static Shape transformed_shape(const Layer *layer, Part part, Shape shape) {
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        int length;
        transformed_index(&layer->transforms[part][axis], part, 0, shape_length(shape, axis), &length);
        shape = shape_with_length(shape, axis, length);
    }
    return shape;
}

/* Copies `before` to its transform `after`, or back. */
static void carry(const Layer *layer, Part part, Picture before, Picture after, bool back) {
    FOR_EACH_SAMPLE (before) {
        int at[] = {x, y, z}, length;
        for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
            at[axis] = transformed_index(&layer->transforms[part][axis], part, at[axis],
                                         shape_length(before.shape, axis), &length);
        if (at[0] < 0 || at[1] < 0 || at[2] < 0)
            continue;
        double *from = picture_at(before, x, y, z, c), *to = picture_at(after, at[0], at[1], at[2], c);
        *(back ? from : to) = *(back ? to : from);
    }
}

static void spread_weight(double weight, const int cell[AXIS_COUNT], Picture spread, int input, Picture sums,
                          int output, bool back) {
    for (int z = 0; z < sums.shape.slices; z++) {
        for (int y = 0; y < sums.shape.height; y++) {
            for (int x = 0; x < sums.shape.width; x++) {
                double *in = picture_at(spread, x + cell[0], y + cell[1], z + cell[2], input),
                       *sum = picture_at(sums, x, y, z, output);
                *(back ? in : sum) += weight * *(back ? sum : in);
            }
        }
    }
}

/* The layer of `picture`; or with `gradient`, the adjoint of that, in the shape of `picture`. */
static Picture plain_result(const Layer *layer, Picture picture, const Picture *gradient) {
    Picture kernels = picture_new(transformed_shape(layer, KERNEL, layer->kernels.shape));
    carry(layer, KERNEL, layer->kernels, kernels, false);
    Picture spread = picture_new(transformed_shape(layer, INPUT, picture.shape));
    Shape shape = spread.shape;
    shape.channels = layer->groups * layer->outputs;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        shape =
            shape_with_length(shape, axis, shape_length(shape, axis) - shape_length(kernels.shape, axis) + 1);
    Picture sums = picture_new(shape),
            result = picture_new(gradient ? picture.shape : transformed_shape(layer, OUTPUT, shape));
    if (gradient)
        carry(layer, OUTPUT, sums, *gradient, true);
    else
        carry(layer, INPUT, picture, spread, false);
    FOR_EACH_SAMPLE (kernels) {
        int output = c / layer->inputs, input = output / layer->outputs * layer->inputs + c % layer->inputs;
        if (*picture_at(kernels, x, y, z, c) != 0)
            spread_weight(*picture_at(kernels, x, y, z, c), (int[]){x, y, z}, spread, input, sums, output,
                          gradient);
    }
    if (gradient)
        carry(layer, INPUT, result, spread, true);
    else
        carry(layer, OUTPUT, sums, result, false);
    return result;
}

static void check_with_bias(const Layer *layer, const char *stage, Picture picture, Picture wanted) {
    if (random_int(0, 1)) {
        const char *row = "";
        for (int channel = 0; channel < wanted.shape.channels; channel++)
            row = text_of("%s %d", row, 100000 + 7000 * channel);
        stage = text_of("%s bias=[%s]", stage, row);
        FOR_EACH_SAMPLE (wanted)
            *picture_at(wanted, x, y, z, c) += 100000 + 7000 * c;
    }
    assert_gives(stage, picture, wanted,
                 promised_accuracy(picture, picture_magnitude(layer->kernels) / wanted.shape.channels) + 0.1);
}

static void check_both_ways(const Layer *layer, int width, int height, int slices) {
    Picture picture =
        picture_noise(picture_shape(width, height, slices, layer->groups * layer->inputs, random_type()));
    Picture wanted = plain_result(layer, picture, NULL), gradient = picture_noise(wanted.shape);
    check_with_bias(layer, stage_of(layer), picture, wanted);
    const char *size =
        layer->axis_count == 3 ? text_of("%dx%dx%d", width, height, slices) : text_of("%dx%d", width, height);
    check_with_bias(layer, text_of("%s adjoint=yes size=%s", stage_of(layer), size), gradient,
                    plain_result(layer, picture, &gradient));
}

static void every_transform(void **state) {
    (void)state;
    for (int round = 0; round < 40; round++) {
        Layer layer = random_layer(round % 8 == 0);
        check_both_ways(&layer, random_int(25, layer.axis_count == 3 ? 30 : 150), random_int(18, 23),
                        layer.axis_count == 3 ? 11 : random_int(1, 2));
    }
}

static void every_block_of_channels(void **state) {
    (void)state;
    for (int outputs = 1; outputs <= 14; outputs++) {
        Layer layer = plain_layer(3, 3, 0, random_int(1, 3), random_int(1, 7), outputs);
        check_both_ways(&layer, random_int(3, 140), random_int(3, 12), 1);
    }
    Layer depthwise = plain_layer(3, 3, 0, 9, 1, 1), pointwise = plain_layer(1, 1, 0, 1, 64, 64);
    check_both_ways(&pointwise, 301, 9, 1);
    save_weights(&depthwise);
    check_both_ways(&depthwise, 301, 21, 1);
}

static void many_channels_take_fewer_products(void **state) {
    (void)state;
    for (int round = 0; round < 3; round++) {
        Layer layer = plain_layer(3, 3, 0, round == 0 ? 2 : 1, random_int(16, 19), random_int(16, 23));
        layer.transforms[INPUT][round % 2].pad[0] = 1;
        check_both_ways(&layer, random_int(3, round == 0 ? 20 : 200), random_int(3, 9), 1);
    }
    Layer layer = plain_layer(3, 3, 0, 1, 16, 16);
    Picture picture = picture_noise(picture_shape(150, 12, 1, 16, SAMPLE_F32));
    *picture_at(picture, 140, 2, 0, 1) = NAN;
    *picture_at(picture, 7, 8, 0, 5) = INFINITY;
    check_with_bias(&layer, stage_of(&layer), picture, plain_result(&layer, picture, NULL));
}

static void steps_wider_than_a_tile(void **state) {
    (void)state;
    for (int round = 0; round < 8; round++) {
        Layer layer = plain_layer(random_int(1, 9), 2, 0, 1, 2, 3);
        layer.transforms[round % 2 ? INPUT : OUTPUT][AXIS_X].step = random_int(5, 150);
        check_both_ways(&layer, round % 2 ? 40 : 3001, 9, 1);
    }
}

static void one_value_serves_all_axes(void **state) {
    (void)state;
    Layer layer = plain_layer(3, 2, 3, 1, 1, 1);
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        layer.transforms[INPUT][axis] = (Transform){.step = 1, .pad = {1, 2}, .flip = true};
        layer.transforms[OUTPUT][axis].step = 2;
    }
    Picture picture = picture_noise(picture_shape(9, 8, 5, 1, SAMPLE_F32));
    check_with_bias(&layer, "convlayer w.npy pad=1:2 in-flip=yes stride=2", picture,
                    plain_result(&layer, picture, NULL));
    assert_int_equal(last_info().traits.colour.model, COLOUR_GRAY);
    assert_true(last_info().traits.geometry.cohesion != PAGES_LOOSE);
}

static void nan_stays_in_its_windows(void **state) {
    (void)state;
    Layer layer = plain_layer(3, 2, 0, 2, 1, 2);
    layer.transforms[KERNEL][AXIS_X] = (Transform){.step = 3, .pad = {1, 1}};
    Picture picture = picture_noise(picture_shape(40, 9, 1, 2, SAMPLE_F32));
    *picture_at(picture, 20, 4, 0, 1) = NAN;
    check_with_bias(&layer, stage_of(&layer), picture, plain_result(&layer, picture, NULL));
}

static void adjoint_takes_the_smallest_size(void **state) {
    (void)state;
    plain_layer(3, 4, 0, 1, 2, 1);
    Picture back = evaluate("convlayer w.npy stride=2 pad=1 adjoint=yes",
                            picture_noise(picture_shape(10, 7, 1, 1, SAMPLE_U8)));
    assert_int_equal(back.shape.width, 19);
    assert_int_equal(back.shape.height, 14);
    assert_int_equal(last_info().traits.colour.model, COLOUR_BANDS);
}

static void assert_placed(Axis axis, double origin, double step) {
    Placement placement = last_info().traits.geometry.placement;
    assert_float_equal(placement.origin[axis], origin, 1e-6);
    assert_float_equal((axis == AXIS_X ? placement.across : placement.down)[axis], step, 1e-6);
}

static void outputs_lie_on_their_windows(void **state) {
    (void)state;
    plain_layer(2, 3, 0, 1, 1, 1);
    Picture picture = picture_noise(picture_shape(20, 10, 1, 1, SAMPLE_U8));
    const char *stage = "convlayer w.npy stride=2x1 in-crop=4x0 pad=0x1 in-flip=y";
    evaluate(stage, picture);
    assert_placed(AXIS_X, 4, 2);
    assert_placed(AXIS_Y, 10, -1);
    evaluate(text_of("%s | %s adjoint=yes", stage, stage), picture);
    assert_placed(AXIS_X, 0, 1);
    assert_placed(AXIS_Y, 0, 1);
}

static void impossible_layers_show_why(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"in-crop=5:6", "10 - 5 - 6 = -1 columns"},
        {"k-crop=0x1:2", "3 - 1 - 2 = 0 rows"},
        {"out-crop=4", "8 - 4 - 4 = 0 columns"},
        {"dilation=5", "(3 - 1) * 5 + 1 + 0 + 0 = 11 columns"},
        {"in-dilation=1000000", "9000001 columns, over the limit"},
        {"dilation=1000000", "2000001 columns, over the limit"},
        {"adjoint=yes stride=1000000", "9000003 columns, over the limit"},
        {"adjoint=yes size=13x10", "(13 - 3 - 0 - 0) / 1 + 1 + 0 + 0 = 11, but the image has 10"},
        {"adjoint=yes in-dilation=2", "no size fits"},
        {"adjoint=yes out-pad=5", "10 - 5 - 5 = 0 columns"},
        {"size=5", "only with adjoint=yes"},
        {"groups=2", "takes 4 channels"},
        {"groups=3", "does not divide"},
        {"bias=[1 2 3]", "2, but has 3"},
        {"pad=1x1x1", "has 3 values, but the kernel has 2 axes"},
        {"flip=z", "no z axis"},
    };
    plain_layer(3, 3, 0, 1, 2, 2);
    Picture picture = picture_noise(picture_shape(10, 8, 1, 2, SAMPLE_U8));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *message = evaluate_failure(text_of("convlayer w.npy %s", cases[i][0]), picture);
        if (!strstr(message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], message);
    }
    assert_non_null(strstr(evaluate_failure("convlayer [1 2 1]", picture), "must have the shape"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        PICTURE_TEST(every_transform),
        PICTURE_TEST(every_block_of_channels),
        PICTURE_TEST(many_channels_take_fewer_products),
        PICTURE_TEST(steps_wider_than_a_tile),
        PICTURE_TEST(one_value_serves_all_axes),
        PICTURE_TEST(nan_stays_in_its_windows),
        PICTURE_TEST(adjoint_takes_the_smallest_size),
        PICTURE_TEST(outputs_lie_on_their_windows),
        PICTURE_TEST(impossible_layers_show_why),
    };
    return RUN_PICTURE_TESTS(tests);
}
