#include "run/preview.h"

#include <math.h>
#include <stdlib.h>

#include "filters/geometry/resize.h"
#include "nodes/ledger.h"
#include "nodes/lookup.h"
#include "nodes/move.h"
#include "stage/canvas.h"
#include "stage/colour.h"
#include "stage/gaps.h"
#include "stage/profiles.h"
#include "stage/stored.h"

typedef struct {
    Panel *panels; /* one for each page */
    float scales[PANEL_CHANNELS];
} Filling;

/* Channels that make no colour are shown one by one. */
static int bands_of(Image image) {
    bool is_picture = image_colours(image) == 3 || image.traits.colour.model == COLOUR_CMYK;
    return is_picture ? 1 : image_colours(image);
}

/* Evenly spread, from the first to the last. */
static bool is_shown(int64_t number, int64_t total) {
    for (int64_t i = 0; i < MOST_PANELS; i++)
        if (number == (2 * i * (total - 1) + MOST_PANELS - 1) / (2 * ((int64_t)MOST_PANELS - 1)))
            return true;
    return false;
}

static void room_of_a_panel(const Preview *preview, int columns, double box[2]) {
    int rows = ceil_div(int_min(preview->total, MOST_PANELS), columns);
    box[AXIS_X] = int_max((preview->room[AXIS_X] + preview->gap) / columns - preview->gap, 1);
    box[AXIS_Y] = int_max((preview->room[AXIS_Y] + preview->gap) / rows - preview->gap, 1);
}

static double scale_with(const Preview *preview, int columns, Shape shape) {
    double box[2];
    room_of_a_panel(preview, columns, box);
    return fmin(box[AXIS_X] / shape.width, box[AXIS_Y] / shape.height);
}

static int best_columns(const Preview *preview, Shape shape) {
    int best = 1;
    for (int columns = 2; columns <= int_min(preview->total, MOST_PANELS); columns++)
        if (scale_with(preview, columns, shape) >= scale_with(preview, best, shape))
            best = columns;
    return best;
}

/* A plain stack of the pictures to show, which get their panels. Its node is NULL if there are none. */
static Image picked(Preview *preview, Build *build, Image image) {
    Graph *graph = &build->graph;
    Shape shape = image.node->shape;
    int bands = bands_of(image), count = 0;
    int64_t own = (int64_t)shape_pages(shape) * bands, first = (int64_t)build_first_slice(build) * bands;
    int64_t total = build->is_partial && build->total_pages > 0 ? (int64_t)build->total_pages * bands : own;
    preview->total = int_max(preview->total, (int)fmin((double)total, INT32_MAX));
    int *pages = graph_alloc(graph, MOST_PANELS, sizeof *pages),
        *channels = graph_alloc(graph, MOST_PANELS, sizeof *channels);
    for (int64_t i = 0; i < own && preview->count < MOST_PANELS; i++) {
        if (!is_shown(first + i, total))
            continue;
        pages[count] = (int)(i / bands);
        channels[count] = (int)(i % bands);
        preview->panels[preview->count++] = (Panel){
            .scale_group = (int)(i % ((int64_t)bands * shape.stack_channels)), .number = (int)(first + i)};
        count++;
    }
    shape = shape_as_plain_stack(shape, count);
    if (bands > 1) {
        shape.channels = 1;
        traits_recolour(&image.traits, COLOUR_GRAY, false);
    }
    image.node = count > 0 ? move_planes(graph, image.node, shape, pages, channels) : NULL;
    return image;
}

static Image in_colours(Build *build, Image image) {
    if (image.traits.colour.palette_use == PALETTE_INDEXED && image.traits.colour.palette &&
        image.node->shape.type != SAMPLE_F32)
        return image_in_palette_colours(build, image);
    if (values_name_classes(&image.traits.values) && image.node->shape.channels == 1) {
        image.node = lookup_label_colours(&build->graph, image.node);
        traits_renew(&image.traits, SAMPLE_U8, COLOUR_RGB);
        return image;
    }
    if (build_is_linear(build, image))
        image = colour_transfer(build, image, false);
    return values_are_open_ended(&image.traits.values) && image.traits.colour.model != COLOUR_CMYK
               ? image
               : image_in_srgb(build, image);
}

static void compute_filling(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    const Filling *filling = node->params;
    const Panel *panel = &filling->panels[out->page];
    for (int i = 0; i < tile_row_count(in); i++) {
        int channel = i / in->height;
        const float *from = in->rows[i];
        float *to = panel->pixels +
                    ((size_t)(in->y + i % in->height) * panel->width + in->x) * PANEL_CHANNELS + channel;
        for (int x = 0; x < in->width; x++, to += PANEL_CHANNELS)
            *to = from[x] * filling->scales[channel];
    }
}

static void attach_panels(Graph *graph, Image image, Panel *panels) {
    Shape shape = image.node->shape;
    bool is_open_ended = values_are_open_ended(&image.traits.values) && !image.traits.values.is_picture;
    Filling *filling = graph_copy(graph, &(Filling){panels}, sizeof *filling);
    for (int channel = 0; channel < PANEL_CHANNELS; channel++)
        filling->scales[channel] = is_open_ended && channel < 3 ? 1 : (float)(1 / image_white(image));
    for (Panel *panel = panels; panel < panels + shape_pages(shape); panel++) {
        panel->width = shape.width;
        panel->height = shape.height;
        panel->is_open_ended = is_open_ended;
        if (!(panel->pixels = calloc((size_t)shape.width * shape.height, PANEL_CHANNELS * sizeof(float))))
            graph_fail(graph, "out of memory");
    }
    Input input = input_of(image.node, SAMPLE_F32);
    strip_pass(graph, "show", shape, compute_filling, filling, 1, &input)->merge = merge_nothing;
}

void preview_attach(Preview *preview, Build *build) {
    Panel *panels = preview->panels + preview->count;
    Image image = picked(preview, build, image_inspected(build, build->last));
    if (!image.node)
        return;
    Shape shape = image.node->shape;
    if (preview->columns == 0)
        preview->columns = best_columns(preview, shape);
    double box[2];
    room_of_a_panel(preview, preview->columns, box);
    /* An enlarged image shows its pixels as squares. */
    bool picks =
        values_name_classes(&image.traits.values) || scale_with(preview, preview->columns, shape) >= 2;
    if (image.node->bounds.may_be_nan && !image_has_gaps(image))
        image.traits.values.no_data = (NoData){true, NAN, SAMPLE_F32, .is_decoded = true};
    image = image_with_gaps_clear(build, image_fitted(build, image, box, picks ? NEAREST : BILINEAR));
    image = in_colours(build, image);
    image.traits.colour.is_srgb = true;
    attach_panels(&build->graph, image_promoted(build, image, COLOUR_RGB, 3, true), panels);
}

void preview_free(Preview *preview) {
    for (int i = 0; i < preview->count; i++)
        free(preview->panels[i].pixels);
}
