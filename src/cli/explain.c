#include "cli/explain.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/sizes.h"
#include "cli/escape.h"
#include "cli/info.h"
#include "stage/window.h"

enum { LABEL_COLUMNS = 40, SHOWN_SIDE = 9 };

typedef struct {
    const Pipeline *pipeline;
    const Build *build;
    const Plan *plan;
    const Timings *timings;
    bool with_costs;
} Listing;

typedef void StageRow(const Listing *listing, const Stage *stage, int depth);

/* In the order of the text, branches indented below their stage. */
static void each_stage(const Listing *listing, const Chain *chain, int depth, StageRow *row) {
    for (const Stage *stage = chain->stages; stage < chain->stages + chain->count; stage++) {
        row(listing, stage, depth);
        for (int i = 0; i < stage->arg_count; i++)
            if (stage->args[i].branch)
                each_stage(listing, stage->args[i].branch, depth + 1, row);
    }
}

/* The stage as it was typed, on one line, cut or padded to the column's width. */
static void put_label(FILE *out, const Pipeline *pipeline, const Stage *stage, int depth) {
    const char *text = pipeline->text + stage->excerpt.start, *end = text + stage->excerpt.length;
    int columns = fprintf(out, "%*s", 2 + 2 * int_min(depth, 8), "");
    while (text < end && columns < LABEL_COLUMNS - 5) {
        Glyph glyph = {0, 1, " "};
        while (text + glyph.bytes < end && isspace((unsigned char)text[glyph.bytes]))
            glyph.bytes++;
        if (!glyph.bytes)
            glyph = glyph_at(text, end);
        fputs(glyph.shown, out);
        columns += glyph.columns;
        text += glyph.bytes;
    }
    fprintf(out, "%-*s ", int_max(LABEL_COLUMNS - 1 - columns, 0), text < end ? "..." : "");
}

static bool computes_for(const Plan *plan, const Node *node, int stage) {
    return node->stage == stage && node->compute && (node->device || plan_computes(plan, node));
}

/* Each name once, with how many nodes have it. */
static void put_algorithms(const Build *build, const Plan *plan, int stage, const char *lead) {
    const Graph *graph = &build->graph;
    const char *separator = lead;
    for (int i = 0; i < graph->node_count; i++) {
        if (!computes_for(plan, graph->nodes[i], stage))
            continue;
        int count = 0, first = i;
        for (int j = 0; j < graph->node_count; j++)
            if (computes_for(plan, graph->nodes[j], stage) &&
                strcmp(graph->nodes[j]->name, graph->nodes[i]->name) == 0) {
                first = int_min(first, j);
                count++;
            }
        if (first < i)
            continue;
        printf("%s%s", separator, graph->nodes[i]->name);
        if (count > 1)
            printf(" (%d times)", count);
        separator = ", ";
    }
    if (separator != lead)
        putchar('\n');
}

static void put_cells(const Kernel *kernel, int indent) {
    int width = kernel->size[AXIS_X], height = kernel->size[AXIS_Y], depth = kernel->size[AXIS_Z];
    for (int z = 0; z < int_min(depth, SHOWN_SIDE); z++) {
        if (z > 0)
            printf("%*s---\n", indent, "");
        for (int y = 0; y < int_min(height, SHOWN_SIDE); y++) {
            printf("%*s", indent, "");
            for (int x = 0; x < int_min(width, SHOWN_SIDE); x++)
                printf(" %7.4g", kernel->cells[((size_t)z * height + y) * width + x]);
            puts(width > SHOWN_SIDE ? " ..." : "");
        }
    }
    if (height > SHOWN_SIDE || depth > SHOWN_SIDE)
        printf("%*s ...\n", indent, "");
}

static void put_kernel(const Arg *arg) {
    const Kernel *kernel = arg->kernel;
    printf("      %s: %dx%d", arg->name, kernel->size[AXIS_X], kernel->size[AXIS_Y]);
    if (kernel->is_3d)
        printf("x%d", kernel->size[AXIS_Z]);
    if (!kernel->cells) {
        puts(", a full box");
        return;
    }
    printf(", sum %g", kernel_sum(kernel));
    if (kernel->has_anchor)
        printf(", anchor %dx%d", kernel->anchor[AXIS_X], kernel->anchor[AXIS_Y]);
    if (kernel->bias != 0)
        printf(", bias %g", kernel->bias);
    putchar('\n');
    put_cells(kernel, 6);
}

static void put_array(const Arg *arg) {
    printf("      %s: shape (", arg->name);
    for (int axis = 0; axis < arg->array->rank; axis++)
        printf("%s%d", axis ? ", " : "", arg->array->size[axis]);
    puts(")");
}

static void put_cost(const Listing *listing, const Stage *stage) {
    const Graph *graph = &listing->build->graph;
    double work = 0;
    for (int i = 0; i < graph->node_count; i++) {
        Shape shape = graph->nodes[i]->shape;
        if (computes_for(listing->plan, graph->nodes[i], stage->index))
            work += (double)graph->nodes[i]->cost * shape.width * shape.height * shape.channels *
                    shape_pages(shape);
    }
    printf("      estimated work: %.3g\n", work);
}

static void put_device(const Graph *graph, int stage) {
    for (int i = 0; i < graph->node_count; i++) {
        if (graph->nodes[i]->stage == stage && graph->nodes[i]->device) {
            fputs("      device: ", stdout);
            put_safely(stdout, graph->nodes[i]->device);
            putchar('\n');
            return;
        }
    }
}

static void explain_stage(const Listing *listing, const Stage *stage, int depth) {
    const StageShape *result = listing->build->shapes;
    while (result && result->stage != stage)
        result = result->next;
    put_label(stdout, listing->pipeline, stage, depth);
    if (result)
        put_shape(result->shape);
    puts(result ? "" : "not reached");
    for (const Arg *arg = stage->args; arg < stage->args + stage->arg_count; arg++)
        if (arg->kernel)
            put_kernel(arg);
        else if (arg->array)
            put_array(arg);
    put_algorithms(listing->build, listing->plan, stage->index, "      algorithm: ");
    put_device(&listing->build->graph, stage->index);
    if (listing->with_costs)
        put_cost(listing, stage);
}

void explain_input(const Planned *planned) {
    const Reader *reader = planned->reader;
    const Section *pages = reader_section(reader, planned->section);
    put_safely(stdout, planned->file);
    printf(": %s, ", reader_format(reader)->name);
    put_shape(planned->stored);
    if (reader_section_count(reader) > 1)
        printf(", from page %d", pages->first_page);
    if (planned->stored.width != pages->info.shape.width)
        printf(", decoded at %dx%d", pages->info.shape.width, pages->info.shape.height);
    putchar('\n');
}

void explain_stages(const Pipeline *pipeline, const Planned *planned, bool with_costs) {
    each_stage(&(Listing){pipeline, planned->build, planned->plan, .with_costs = with_costs},
               &pipeline->chain, 0, explain_stage);
    put_algorithms(planned->build, planned->plan, 0, "  conversions: ");
}

void explain_output(const char *name, const Result *output) {
    fputs("  output: ", stdout);
    if (name) {
        put_safely(stdout, name);
        printf(", %s, ", output->format->name);
    }
    put_shape(output->info.shape);
    puts(output->info.traits.values.bilevel ? ", bilevel" : "");
}

void explain_table(const Table *table) {
    fputs("  output: a table of file", stdout);
    for (int i = 0; i < table->column_count; i++)
        printf(", %s", table->columns[i]);
    putchar('\n');
}

void explain_boxes(const BoxCut *cut) {
    printf("  boxes: %.0f of up to %dx%dx%d, which take %.1f%% of the work of the whole image in one piece\n",
           cut->count, cut->size[AXIS_X], cut->size[AXIS_Y], cut->size[AXIS_Z], 100 * cut->work_share);
    if (cut->is_held_whole)
        puts("      smaller ones would repeat too much work, as for a stage that needs whole pages or "
             "volumes");
}

void explain_memory(const Plan *plan) {
    int threads = plan_threads(plan);
    printf("  memory: %.1f MB with %d thread%s\n", ceil((double)plan_memory(plan) / (1 << 20) * 10) / 10,
           threads, threads == 1 ? "" : "s");
}

static void time_stage(const Listing *listing, const Stage *stage, int depth) {
    put_label(stderr, listing->pipeline, stage, depth);
    fprintf(stderr, "%10.1f ms\n", 1000 * listing->timings->stages[stage->index]);
}

static void put_time(const char *label, double seconds) {
    fprintf(stderr, "  %-*s%10.1f ms\n", LABEL_COLUMNS - 2, label, 1000 * seconds);
}

void explain_timings(const Pipeline *pipeline, const Timings *timings, double elapsed, int threads) {
    fprintf(stderr, "imfilt: %.1f ms in all with %d thread%s; summed over threads:\n", 1000 * elapsed,
            threads, threads == 1 ? "" : "s");
    put_time("opening, planning and closing", timings->sum.seconds[PREPARING]);
    put_time("decoding", timings->sum.seconds[DECODING]);
    each_stage(&(Listing){pipeline, .timings = timings}, &pipeline->chain, 0, time_stage);
    put_time("converting samples", timings->stages[0]);
    put_time("encoding", timings->sum.seconds[ENCODING]);
    const double *chain = timings->chain.seconds;
    fprintf(stderr,
            "imfilt: the longest chain of work in turn: %.1f ms (opening and closing %.1f, decoding %.1f, "
            "filtering %.1f, encoding %.1f)\n",
            1000 * activities_total(timings->chain), 1000 * chain[PREPARING], 1000 * chain[DECODING],
            1000 * chain[FILTERING], 1000 * chain[ENCODING]);
    fflush(stderr);
}

void explain_traffic(Traffic traffic) {
    fprintf(stderr, "imfilt: to device: %" PRIu64 " bytes, from device: %" PRIu64 " bytes\n",
            traffic.to_device, traffic.from_device);
    fflush(stderr);
}

void explain_device(int number, const DeviceInfo *info) {
    printf("%d: ", number);
    put_safely(stdout, info->name);
    printf(" (%s, %" PRIu64 " MB, ", info->type, info->memory >> 20);
    put_safely(stdout, info->platform);
    puts(")");
}
