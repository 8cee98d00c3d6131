#include "stage/build.h"

#include <string.h>

#include "base/template.h"
#include "nodes/bytes/bytes.h"
#include "nodes/ledger.h"
#include "nodes/move.h"

static void give_to_device(Graph *graph, const void *context) {
    const BuildOptions *options = context;
    device_take_over(options->device, graph, &options->read.warnings);
}

static void give_to_bytes(Graph *graph, const void *context) {
    (void)context;
    bytes_take_over(graph);
}

void build_init(Build *build, const char *file, const BuildOptions *options, Error *error) {
    *build = (Build){.options = options, .shrink = 1};
    graph_init(&build->graph, file, &options->limits, error);
    build->graph.meter = options->meter;
    build->graph.crew = options->crew;
    build->graph.back_end =
        (BackEnd){options->device ? give_to_device : give_to_bytes, options, options->device != NULL};
}

void build_free(Build *build) {
    for (OpenFile *open = build->files; open; open = open->next)
        reader_close(open->reader);
    build->files = NULL;
    graph_free(&build->graph);
}

typedef struct {
    Build *outer, apart;
    Image (*make)(Build *apart, const void *context);
    const void *context;
    KeptImage *result;
} Errand;

static void compute_apart(void *context) {
    Errand *errand = context;
    Image image = errand->make(&errand->apart, errand->context);
    errand->apart.is_last_evaluation = true;
    *errand->result = (KeptImage){build_evaluate(&errand->apart, image.node), image.traits};
}

/* Nothing in the result may point into the graph that is about to be freed. */
static void bring_home(void *context) {
    Errand *errand = context;
    Graph *graph = &errand->outer->graph;
    Traits *traits = &errand->result->traits;
    errand->result->kept = kept_copy(graph, errand->result->kept);
    traits->source.channels = NULL;
    traits->source.named_channels = 0;
    traits->geometry.placement.page_offsets = NULL;
    if (traits->colour.palette &&
        !(traits->colour.palette = palette_copy(&graph->arena, traits->colour.palette)))
        graph_fail(graph, "out of memory");
}

bool build_apart(Build *build, Image (*make)(Build *apart, const void *context), const void *context,
                 KeptImage *result) {
    Graph *graph = &build->graph;
    Errand errand = {build, .make = make, .context = context, .result = result};
    build_init(&errand.apart, graph->file, build->options, graph->error);
    errand.apart.input = build->input;
    errand.apart.graph.stage_name = graph->stage_name;
    errand.apart.graph.arena.bytes = graph->arena.bytes; /* so that both count towards the limit */
    bool is_made =
        graph_try(&errand.apart.graph, compute_apart, &errand) && graph_try(graph, bring_home, &errand);
    build_free(&errand.apart);
    if (!is_made && !errand.apart.dropped)
        graph_abort(graph);
    return is_made;
}

bool build_is_linear(const Build *build, Image image) {
    return build->options->linear && image.traits.values.type != SAMPLE_F32 &&
           image.traits.colour.model != COLOUR_CMYK && image.traits.colour.palette_use == PALETTE_APPLIED;
}

static void tell(const Build *build, const Warnings *to, const char *text) {
    const char *stage = build->graph.stage_name;
    warning(to, "%s: %s%s%s", build->graph.file, stage ? stage : "", stage ? ": " : "", text);
}

void build_warn(Build *build, const char *format, ...) {
    Error text = {0};
    FAIL_WITH_ARGUMENTS(&text, format);
    tell(build, &build->options->read.warnings, text.message);
}

void build_note(Build *build, const char *format, ...) {
    Error text = {0};
    FAIL_WITH_ARGUMENTS(&text, format);
    tell(build, &build->options->notes, text.message);
}

double build_factor(Build *build, const Arg *arg) {
    if (!arg->percent && arg->number > 10)
        build_warn(build, "%g is taken as a factor; for a percentage, write %g%%", arg->number, arg->number);
    return arg_level(arg, 1);
}

typedef struct {
    const Build *build;
    ValueTeller *tell;
} Telling;

static void hold_values(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    float *values = node_extend(node, out->held, in->width * sizeof *values);
    if (values)
        memcpy(values, in->rows[0], in->width * sizeof *values);
}

static void tell_values(const Node *node, int page, Range rows, const Buffer *held) {
    (void)rows;
    const Telling *telling = node->params;
    telling->tell(telling->build, page, held->data);
}

void build_note_values(Build *build, Node *node, ValueTeller *teller) {
    Graph *graph = &build->graph;
    if (!build->options->notes.emit)
        return;
    Input input = input_of(node, SAMPLE_F32);
    Telling *telling = graph_copy(graph, &(Telling){build, teller}, sizeof *telling);
    strip_pass(graph, "note", node->shape, hold_values, telling, 1, &input)->merge = tell_values;
}

const char *build_path(Build *build, const char *template) {
    Graph *graph = &build->graph;
    if (!template_suits(template, build->options->input, graph->error))
        graph_abort(graph);
    Buffer *path = graph_buffers(graph, 1);
    path->data = template_expand(template, build->options->input, 0);
    if (!path->data)
        graph_fail(graph, "out of memory");
    return path->data;
}

const NamedImage *build_named(Build *build, const ImageName *name) {
    for (const NamedImage *named = build->named; named; named = named->next)
        if (named->name == name)
            return named;
    graph_fail(
        &build->graph,
        "@%.*s is out of reach: it was named before unlike pages were joined, or in a later operand of "
        "this stage",
        SHOWN(name->text));
}

Kept build_evaluate(Build *build, Node *node) {
    build->looked_at_samples = true;
    if (build->options->reads_no_samples)
        return kept_new(&build->graph, node->shape);
    return kept_evaluate(&build->graph, node, !build->is_last_evaluation, build->options->read.workers);
}

void build_need_equal_pages(Build *build, const Node *node) {
    if (build->is_partial && build->total_pages != shape_pages(node->shape))
        graph_fail(
            &build->graph,
            "the pages differ in size, type, colour or georeference, so they cannot be the slices of a "
            "volume; pick equal ones with `page N:M` first");
    build->is_partial = false;
}

void build_gather_slices(Build *build, Image *image) {
    Shape shape = image->node->shape;
    Geometry *geometry = &image->traits.geometry;
    build_need_equal_pages(build, image->node);
    if (shape.slices == 1 && shape.frames > 1 && build->options->along != ALONG_Z)
        image->node = move_third_axis(&build->graph, image->node, true);
    if (shape.along_time && shape.frames == 1 && shape.slices > 1 && build->options->along == ALONG_T)
        build_warn(build,
                   "the stack has one time point and %d slices; leave out --along t to work through them",
                   shape.slices);
    if (geometry->placement.page_offsets)
        geometry_scatter(geometry);
    geometry_join_pages(geometry, PAGES_STACKED);
}

void build_use_slices(Build *build, Image *image) {
    build_gather_slices(build, image);
    geometry_join_pages(&image->traits.geometry, PAGES_JOINED);
}

bool build_is_3d(const Build *build, Image image) {
    return image.traits.geometry.cohesion == PAGES_JOINED || build->current.has_3d_operand;
}

void build_drop_section(Build *build) {
    if (build->in_branch)
        graph_fail(&build->graph, "the pages differ in size or type, so a branch cannot pick among them");
    build->dropped = true;
    graph_abort(&build->graph);
}

int build_first_slice(const Build *build) {
    return build->is_partial ? build->first_page : 0;
}

bool build_spans_slices(Build *build, const Stage *stage, Image *image) {
    const Arg *pages = stage_arg(stage, "pages");
    bool all = pages->given ? arg_is(pages, "all") : image->traits.geometry.cohesion >= PAGES_STACKED;
    Geometry geometry = image->traits.geometry;
    if (all && pages->given)
        build_gather_slices(build, image);
    else if (all)
        build_need_equal_pages(build, image->node);
    image->traits.geometry = geometry;
    return all;
}
