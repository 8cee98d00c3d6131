#include "stage/build.h"

bool build_is_linear(const Build *build, Image image) {
    return build->options->linear && image.traits.file_type != SAMPLE_F32 &&
           image.traits.colour != COLOUR_CMYK && image.traits.palette_use == PALETTE_APPLIED;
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

Kept build_evaluate(Build *build, Node *node) {
    if (build->options->reads_no_samples)
        return kept_new(&build->graph, node->shape);
    return kept_evaluate(&build->graph, node, build->run_count == 0, build->options->read.lanes);
}

void build_need_equal_pages(Build *build, const Node *node) {
    if (build->is_partial && build->total_pages != shape_pages(node->shape))
        graph_fail(&build->graph, "the pages differ in size or type, so they cannot be the slices of a "
                                  "volume; pick equal ones with `page N:M` first");
    build->is_partial = false;
}

void build_gather_slices(Build *build, Image *image) {
    Shape shape = image->node->shape;
    build_need_equal_pages(build, image->node);
    if (shape.slices == 1 && shape.frames > 1)
        build_warn(build, "the stack has one slice and %d time points; give --along t to work along time",
                   shape.frames);
    if (shape.slices == 1 && image->traits.folded_slices > 1)
        build_warn(build,
                   "the stack has one time point and %d slices; leave out --along t to work through them",
                   image->traits.folded_slices);
    image->traits.is_volume = true;
}

void build_use_slices(Build *build, Image *image) {
    build_gather_slices(build, image);
    build->has_3d_stage = true;
}

void build_drop_run(Build *build) {
    if (build->in_branch)
        graph_fail(&build->graph, "the pages differ in size or type, so a branch cannot pick among them");
    build->dropped = true;
    graph_abort(&build->graph);
}

int build_first_slice(const Build *build) {
    return build->is_partial ? build->first_page : 0;
}

bool build_spans_slices(Build *build, const Stage *stage, Image image) {
    const Arg *pages = stage_arg(stage, "pages");
    bool all = pages->given ? arg_is(pages, "all") : image.traits.is_volume;
    if (all && pages->given)
        build_gather_slices(build, &image);
    else if (all)
        build_need_equal_pages(build, image.node);
    return all;
}
