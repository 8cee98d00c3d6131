#include "stage/whole.h"

#include <math.h>

#include "nodes/narrow.h"
#include "stage/chain.h"
#include "stage/input.h"
#include "stage/result.h"
#include "stage/stored.h"

typedef struct {
    Build *build;
    Chain chain;
    Reader *reader;
    int section;
} Origin;

static void enter_section(Build *build, const Reader *reader, int section) {
    build->first_page = reader_section(reader, section)->first_page;
    build->total_pages = reader_page_count(reader);
    build->is_partial = reader_section_count(reader) > 1;
}

/* Returns how many stages before the shrinking one are to come after it instead. Converting every pixel of a
 * JPEG takes as long as decoding it. Like the decoder's own shrinking, the other order changes little. */
static int let_decoder_shrink(Build *build, const Origin *origin) {
    const BuildOptions *options = build->options;
    const Stage *first = origin->chain.stages;
    while (first < origin->chain.stages + origin->chain.count - 1 && first->filter->passes_shrink)
        first++;
    bool needs_exact_samples =
        options->linear || options->no_data.exists || options->read.palettes == PALETTE_INDEXED;
    if (origin->chain.count == 0 || !first->filter->allowed_shrink || needs_exact_samples ||
        reader_section_count(origin->reader) > 1 || options->channel_file_count > 0)
        return 0;
    const ImageInfo *info = &reader_section(origin->reader, origin->section)->info;
    bool is_turned = !options->no_orient && orientation_transposes(info->traits.geometry.orientation);
    int width = is_turned ? info->shape.height : info->shape.width;
    int height = is_turned ? info->shape.width : info->shape.height;
    double allowed = first->filter->allowed_shrink(first, width, height);
    build->shrink = reader_shrink(origin->reader, allowed);
    build->full_size[AXIS_X] = width;
    build->full_size[AXIS_Y] = height;
    bool is_lossy_rgb =
        reader_format(origin->reader)->is_always_lossy && info->traits.colour.model == COLOUR_RGB;
    return is_lossy_rgb && allowed >= 1 ? (int)(first - origin->chain.stages) : 0;
}

/* Colours are converted quickest from bytes. If there proves to be nothing to convert, nothing is rounded. */
static Image shrunk_before_converting(Build *build, const Stage *stages, int converters, Image image) {
    static const Narrowing to_bytes = {SAMPLE_U8, 1, .excuses = true, .excused = {-INFINITY, INFINITY}};
    image = build_chain(build, &(Chain){1, stages + converters}, image);
    Node *shrunk = image.node;
    Node *rounded = image.node = narrow_counting(&build->graph, shrunk, &to_bytes);
    image = build_chain(build, &(Chain){converters, stages}, image);
    if (image.node == rounded)
        image.node = shrunk;
    return image;
}

static Image first_stages(Build *build, const void *context) {
    const Origin *origin = context;
    enter_section(build, origin->reader, origin->section);
    Image image = build_chain(build, &origin->chain, input_image(build, origin->reader, origin->section));
    if (build->results)
        graph_fail(&build->graph,
                   "the pages differ in size, type or colour, so `save` cannot come before `%s`",
                   origin->chain.stages[origin->chain.count].filter->name);
    return image_decoded(build, image);
}

/* The first section's graph takes all sections through the first `count` stages, and the others' are empty.
 */
static Image gather_sections(const Origin *origin, int count) {
    Build *build = origin->build;
    Graph *graph = &build->graph;
    if (origin->section > 0)
        build_drop_section(build);
    int section_count = reader_section_count(origin->reader);
    build->gathered = graph_alloc(graph, (size_t)section_count, sizeof *build->gathered);
    for (int section = 0; section < section_count; section++) {
        Origin start = {NULL, {count, origin->chain.stages}, origin->reader, section};
        if (build_apart(build, first_stages, &start, &build->gathered[build->gathered_count]))
            build->gathered_count++;
    }
    if (build->gathered_count == 0)
        build_drop_section(build);
    return (Image){kept_node(graph, build->gathered->kept), build->gathered->traits};
}

static void build_all(void *context) {
    const Origin *origin = context;
    Build *build = origin->build;
    Chain chain = origin->chain;
    int gatherer = 0;
    while (gatherer < chain.count && !chain.stages[gatherer].filter->gathers_sections)
        gatherer++;
    Image image;
    if (gatherer < chain.count && reader_section_count(origin->reader) > 1) {
        image = gather_sections(origin, gatherer);
        chain = (Chain){chain.count - gatherer, chain.stages + gatherer};
    } else {
        int converters = let_decoder_shrink(build, origin);
        image = input_image(build, origin->reader, origin->section);
        if (converters > 0) {
            image = shrunk_before_converting(build, chain.stages, converters, image);
            chain = (Chain){chain.count - converters - 1, chain.stages + converters + 1};
        }
    }
    build->last = image = build_chain(build, &chain, image);
    if (!build->options->has_no_image)
        build_result(build, NULL, NULL, build->options->format, build->options->depth, image);
}

bool build_graph(Build *build, const Chain *chain, Reader *reader, int section, const char *file,
                 const BuildOptions *options, Error *error) {
    build_init(build, file, options, error);
    enter_section(build, reader, section);
    build->input = reader_section(reader, section)->info.traits;
    bool built = graph_try(&build->graph, build_all, &(Origin){build, *chain, reader, section});
    build->graph.stage = 0;
    build->graph.stage_name = NULL;
    return built || build->dropped;
}
