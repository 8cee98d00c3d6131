/* Phase correlation (Kuglin and Hines, 1975), in two rounds, so that its time is linear in the pixels and its
 * memory fixed. The first compares the whole images, shrunk to fit one transform. The second compares them at
 * full size, patch by patch, with the first's shift taken out, and looks for the rest of it in the sum of all
 * patches' spectra. */
#include "nodes/geometry/drift.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "nodes/geometry/spectrum.h"

enum { MOST_SIDE = 512, PLANES = 5 };

/* Steps a pixel of the last search. Coarser than its errors, so that a whole shift comes out whole. */
enum { FINE_STEPS = 20, COARSE_STEP = 4, SEARCH_RADIUS = 4 };

typedef struct {
    const Tile *reference, *page;
    ComplexPlane cross; /* the sum of the patches' cross-power spectra, transposed */
    float *work[3];
} Search;

/* Part of an image, as blocks of pixels. */
typedef struct {
    int start[2], count[2], block[2];
} Patch;

static int transform_side(int length) {
    int side = LEAST_PLANE_SIDE;
    while (side < int_min(length, MOST_SIDE))
        side *= 2;
    return side;
}

static size_t plane_size(const ComplexPlane *plane) {
    return (size_t)plane->width * plane->height;
}

/* Tukey's window, which falls to 0 over a quarter of the length at each end. */
static float taper(int at, int length) {
    double inwards = fmin(at + 0.5, length - at - 0.5) / length * 4;
    return inwards >= 1 ? 1 : (float)(0.5 - 0.5 * cos(M_PI * inwards));
}

/* NaN and infinities stay what they are, or become NaN. */
static void sum_blocks(float *to, int pitch, const Tile *image, Patch patch) {
    for (int y = 0; y < patch.count[AXIS_Y] * patch.block[AXIS_Y]; y++) {
        const float *from = (const float *)image->rows[patch.start[AXIS_Y] + y] + patch.start[AXIS_X];
        float *row = to + (size_t)(y / patch.block[AXIS_Y]) * pitch;
        for (int x = 0; x < patch.count[AXIS_X]; x++)
            for (int i = 0; i < patch.block[AXIS_X]; i++)
                row[x] += *from++;
    }
}

/* Less its mean, and tapered, so that its edges correlate with nothing. What is missing takes the mean. */
static void cut_patch(float *to, const ComplexPlane *plane, const Tile *image, Patch patch, double *scale) {
    int width = patch.count[AXIS_X], height = patch.count[AXIS_Y];
    memset(to, 0, plane_size(plane) * sizeof *to);
    sum_blocks(to, plane->width, image, patch);
    double sum = 0, count = 0, largest = 0;
    for (int y = 0; y < height; y++) {
        for (const float *at = to + (size_t)y * plane->width, *end = at + width; at < end; at++) {
            if (!isfinite(*at))
                continue;
            sum += *at;
            count++;
            largest = fabsf(*at) > largest ? fabsf(*at) : largest;
        }
    }
    float across[MOST_SIDE], mean = (float)(sum / fmax(count, 1));
    for (int x = 0; x < width; x++)
        across[x] = taper(x, width);
    for (int y = 0; y < height; y++) {
        float *row = to + (size_t)y * plane->width,
              down = largest > 0 ? taper(y, height) / (float)largest : 0;
        for (int x = 0; x < width; x++)
            row[x] = isfinite(row[x]) ? (row[x] - mean) * across[x] * down : 0;
    }
    *scale = largest;
}

/* One transform takes both patches, the reference's as its real part. Their spectra are its even and odd
 * halves. Each patch is scaled to 1 for that, so that neither drowns in the other's rounding. */
static void add_cross_power(const Search *search, Patch patch, const int offset[2], double unit[2]) {
    const ComplexPlane *cross = &search->cross;
    ComplexPlane both = {cross->height, cross->width, search->work[0], search->work[1]};
    double scales[2];
    cut_patch(both.real, &both, search->reference, patch, &scales[0]);
    for (int axis = 0; axis < 2; axis++)
        patch.start[axis] += offset[axis];
    cut_patch(both.imaginary, &both, search->page, patch, &scales[1]);
    if (scales[0] == 0 || scales[1] == 0)
        return;
    if (unit[0] == 0)
        memcpy(unit, scales, sizeof scales);
    float weight = (float)(scales[0] / unit[0] * (scales[1] / unit[1]));
    plane_transform(&both, search->work[2]);
    for (int y = 0, at = 0; y < both.height; y++) {
        int opposite_row = (-y & (both.height - 1)) * both.width;
        for (int x = 0; x < both.width; x++, at++) {
            int opposite = opposite_row + (-x & (both.width - 1));
            float fixed[] = {both.real[at] + both.real[opposite],
                             both.imaginary[at] - both.imaginary[opposite]};
            float moved[] = {both.imaginary[at] + both.imaginary[opposite],
                             both.real[opposite] - both.real[at]};
            cross->real[at] += weight * (fixed[0] * moved[0] + fixed[1] * moved[1]);
            cross->imaginary[at] += weight * (fixed[1] * moved[0] - fixed[0] * moved[1]);
        }
    }
}

/* Between -side/2 and side/2. */
static int signed_index(int index, int side) {
    return index < side / 2 ? index : index - side;
}

/* Plain phase correlation gives every frequency one vote, even those that hold only noise or rounding. Here
 * the highest fade out, and so do those that are far weaker than the rest. False if there is nothing to go
 * by. */
static bool whiten(const Search *search) {
    const double blur = 1, weak_share = 1;
    const ComplexPlane *cross = &search->cross;
    float *strength = search->work[0], fades[2][MOST_SIDE];
    int sides[] = {cross->width, cross->height};
    for (int axis = 0; axis < 2; axis++)
        for (int i = 0; i < sides[axis]; i++)
            fades[axis][i] =
                (float)exp(-0.5 * pow(2 * M_PI * blur * signed_index(i, sides[axis]) / sides[axis], 2));
    double roots = 0, votes = 0;
    for (int y = 0, at = 0; y < cross->height; y++) {
        for (int x = 0; x < cross->width; x++, at++) {
            strength[at] = (float)sqrt((double)cross->real[at] * cross->real[at] +
                                       (double)cross->imaginary[at] * cross->imaginary[at]);
            roots += sqrtf(strength[at]) * fades[0][x] * fades[1][y];
            votes += fades[0][x] * fades[1][y];
        }
    }
    float weak = (float)(weak_share * pow(roots / votes, 2));
    if (!isnormal(weak))
        return false;
    for (int y = 0, at = 0; y < cross->height; y++) {
        for (int x = 0; x < cross->width; x++, at++) {
            float weight = fades[0][x] * fades[1][y] / (strength[at] + weak);
            cross->real[at] *= weight;
            cross->imaginary[at] *= weight;
        }
    }
    return true;
}

/* Patches of at most MOST_SIDE blocks cover all that the two images share, if the page is `offset` away. */
static bool correlate(Search *search, const int offset[2], const int block[2]) {
    int lengths[] = {search->page->width, search->page->height}, patches[2], first[2];
    Patch patch;
    for (int axis = 0; axis < 2; axis++) {
        int shared = (lengths[axis] - abs(offset[axis])) / block[axis];
        if (shared < 1)
            return false;
        patches[axis] = ceil_div(shared, MOST_SIDE);
        patch.count[axis] = shared / patches[axis];
        patch.block[axis] = block[axis];
        first[axis] = int_max(-offset[axis], 0);
    }
    memset(search->cross.real, 0, plane_size(&search->cross) * sizeof(float));
    memset(search->cross.imaginary, 0, plane_size(&search->cross) * sizeof(float));
    double unit[2] = {0};
    for (int i = 0; i < patches[AXIS_X] * patches[AXIS_Y]; i++) {
        patch.start[AXIS_X] = first[AXIS_X] + i % patches[AXIS_X] * patch.count[AXIS_X];
        patch.start[AXIS_Y] = first[AXIS_Y] + i / patches[AXIS_X] * patch.count[AXIS_Y];
        add_cross_power(search, patch, offset, unit);
    }
    return whiten(search);
}

/* The whole shift, within `radius`, at which the correlation is highest. */
static void find_peak(const Search *search, const int radius[2], int peak[2]) {
    const ComplexPlane *cross = &search->cross;
    ComplexPlane plane = {cross->width, cross->height, search->work[0], search->work[1]};
    memcpy(plane.real, cross->real, plane_size(cross) * sizeof(float));
    memcpy(plane.imaginary, cross->imaginary, plane_size(cross) * sizeof(float));
    plane_transform(&plane, search->work[2]);
    float best = plane.real[0];
    peak[AXIS_X] = peak[AXIS_Y] = 0;
    for (int y = 0, at = 0; y < plane.height; y++) {
        for (int x = 0; x < plane.width; x++, at++) {
            int shift[] = {signed_index(x, plane.width), signed_index(y, plane.height)};
            if (plane.real[at] > best && abs(shift[AXIS_X]) <= radius[AXIS_X] &&
                abs(shift[AXIS_Y]) <= radius[AXIS_Y]) {
                best = plane.real[at];
                memcpy(peak, shift, sizeof shift);
            }
        }
    }
}

static void set_phases(float *real, float *imaginary, int side, int fine_shift) {
    for (int i = 0; i < side; i++) {
        double angle = -2 * M_PI * signed_index(i, side) / side * fine_shift / FINE_STEPS;
        real[i] = (float)cos(angle);
        imaginary[i] = (float)sin(angle);
    }
}

/* Moves `peak`, in fine steps, to the best place on a grid round it. The transform is summed directly for
 * each, first across the rows of `cross`, which stand for frequencies along x. The nearer of two equal places
 * wins. */
static void refine_peak(const ComplexPlane *cross, int step, int peak[2]) {
    float real[MOST_SIDE], imaginary[MOST_SIDE];
    double best = -INFINITY;
    int centre[] = {peak[AXIS_X], peak[AXIS_Y]};
    for (int i = 0; i <= 2 * SEARCH_RADIUS; i++) {
        int x = centre[AXIS_X] + step * (i % 2 ? (i + 1) / 2 : -i / 2);
        float summed_real[MOST_SIDE] = {0}, summed_imaginary[MOST_SIDE] = {0};
        set_phases(real, imaginary, cross->height, x);
        for (int row = 0, at = 0; row < cross->height; row++) {
            for (int column = 0; column < cross->width; column++, at++) {
                summed_real[column] += cross->real[at] * real[row] - cross->imaginary[at] * imaginary[row];
                summed_imaginary[column] +=
                    cross->real[at] * imaginary[row] + cross->imaginary[at] * real[row];
            }
        }
        for (int k = 0; k <= 2 * SEARCH_RADIUS; k++) {
            int y = centre[AXIS_Y] + step * (k % 2 ? (k + 1) / 2 : -k / 2);
            double height = 0;
            set_phases(real, imaginary, cross->width, y);
            for (int column = 0; column < cross->width; column++)
                height += summed_real[column] * real[column] - summed_imaginary[column] * imaginary[column];
            if (height > best + 1e-6 * fabs(height)) {
                best = height;
                peak[AXIS_X] = x;
                peak[AXIS_Y] = y;
            }
        }
    }
}

static void find_drift(Search *search, float drift[2]) {
    int block[] = {ceil_div(search->page->width, MOST_SIDE), ceil_div(search->page->height, MOST_SIDE)};
    int offset[2] = {0}, peak[2];
    drift[AXIS_X] = drift[AXIS_Y] = 0;
    if (!correlate(search, offset, block))
        return;
    find_peak(search,
              (int[]){search->page->width / block[AXIS_X] / 2, search->page->height / block[AXIS_Y] / 2},
              peak);
    for (int axis = 0; axis < 2; axis++)
        offset[axis] = peak[axis] * block[axis];
    if (!correlate(search, offset, (int[]){1, 1}))
        return;
    find_peak(search, (int[]){2 * block[AXIS_X], 2 * block[AXIS_Y]}, peak);
    for (int axis = 0; axis < 2; axis++)
        peak[axis] *= FINE_STEPS;
    refine_peak(&search->cross, COARSE_STEP, peak);
    refine_peak(&search->cross, 1, peak);
    for (int axis = 0; axis < 2; axis++)
        drift[axis] = (float)offset[axis] + (float)peak[axis] / FINE_STEPS;
}

static size_t planes_scratch(const Node *node, int width, int height) {
    (void)width, (void)height;
    Shape shape = node->inputs->node->shape;
    return PLANES * sizeof(float) * transform_side(shape.width) * transform_side(shape.height);
}

static void compute_drift(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)node;
    Search search = {&in[1], in, {transform_side(in->height), transform_side(in->width), scratch}};
    size_t size = plane_size(&search.cross);
    search.cross.imaginary = search.cross.real + size;
    for (size_t i = 0; i < COUNT_OF(search.work); i++)
        search.work[i] = search.cross.real + (2 + i) * size;
    find_drift(&search, out->rows[0]);
}

Node *drift_of(Graph *graph, Node *node, Input reference) {
    Input inputs[] = {input_of(node, SAMPLE_F32), reference};
    for (size_t i = 0; i < COUNT_OF(inputs); i++) {
        inputs[i].reach[AXIS_X] = reach_all(node->shape.width);
        inputs[i].reach[AXIS_Y] = reach_all(node->shape.height);
    }
    Shape shape = node->shape;
    shape.width = 2;
    shape.height = 1;
    shape.type = SAMPLE_F32;
    Node *drift = graph_node(graph, "phase correlation", shape, compute_drift, NULL, 2, inputs);
    drift->scratch_size = planes_scratch;
    drift->whole = true;
    drift->cost = (float)node->shape.width * (float)node->shape.height;
    return drift;
}
