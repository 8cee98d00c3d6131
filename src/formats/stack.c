/* Many files as the pages of one image. One is open at a time, so that their number is not bounded by the
 * limit on open files; only pipes stay open. */
#include <string.h>

#include "base/sizes.h"
#include "formats/codec.h"
#include "formats/losses.h"

typedef struct {
    const char *path;
    Source source; /* closed unless it is a pipe; its arena is kept if the stack uses its metadata */
    int first_page;
} Member;

typedef struct {
    Member *members;
    int count; /* of those that source_open() was tried on */
    int run_capacity;
    int slices_each; /* of the last run's parts; 0 if they differ */
    ReadOptions member_options;
    const Member *current; /* the one that `reopened` is */
    Source reopened;
    int last_page; /* that was read */
} Stack;

static bool same_pixels(const Shape *a, const Shape *b) {
    return a->width == b->width && a->height == b->height && a->channels == b->channels && a->type == b->type;
}

static bool continues(const ImageInfo *run, const ImageInfo *next) {
    const Traits *a = &run->traits, *b = &next->traits;
    return same_pixels(&run->shape, &next->shape) &&
           run->shape.stack_channels == next->shape.stack_channels && a->colour == b->colour &&
           a->has_alpha == b->has_alpha && a->white == b->white && a->orientation == b->orientation &&
           no_data_equal(a->no_data, b->no_data);
}

/* Adds the pages as time points if either side has those, and else as slices. False if they do not fit. */
static bool join(Source *source, Shape *run, Shape next) {
    Stack *stack = source->state;
    bool in_time = source->options.along_time || run->frames > 1 || next.frames > 1;
    if (in_time && stack->slices_each != next.slices)
        return false;
    if (in_time) {
        run->frames = run->frames * run->slices / next.slices + next.frames;
        run->slices = next.slices;
    } else {
        run->slices += next.slices;
        stack->slices_each = stack->slices_each == next.slices ? next.slices : 0;
    }
    return true;
}

/* A run has the metadata of its first member. */
static void tell_differences(const Source *source, PageRun *run, const PageRun *next, const char *name) {
    Traits *traits = &run->info.traits;
    if (!metadata_means_the_same(run->metadata, next->metadata))
        loss_tell(&source->options, name, LOSS_OF_CONTENT,
                  "its colour space, scale or georeference, for that of the stack's earlier pages", NULL);
    if (palette_equal(traits->palette, next->info.traits.palette))
        return;
    if (traits->palette && traits->palette_use != PALETTE_APPLIED)
        loss_tell(&source->options, name, LOSS_OF_CONTENT, "the stack's palette, since this one differs",
                  NULL);
    traits->palette = NULL;
}

static bool grow_runs(Source *source, Error *error) {
    Stack *stack = source->state;
    stack->run_capacity = 2 * source->run_count + 1;
    PageRun *runs = arena_alloc(&source->arena, (size_t)stack->run_capacity, sizeof *runs);
    if (!runs)
        return fail_memory(error);
    if (source->run_count)
        memcpy(runs, source->runs, (size_t)source->run_count * sizeof *runs);
    source->runs = runs;
    return true;
}

static bool add_run(Source *source, PageRun run, const char *name, Error *error) {
    Stack *stack = source->state;
    run.shared_memory = size_add(run.shared_memory, run.lane_memory);
    run.lane_memory = 0;
    run.sequential = true;
    PageRun *last = source->run_count > 0 ? &source->runs[source->run_count - 1] : NULL;
    if (last && continues(&last->info, &run.info) && join(source, &last->info.shape, run.info.shape)) {
        tell_differences(source, last, &run, name);
        last->info.traits.bilevel &= run.info.traits.bilevel;
        last->shared_memory = size_max(last->shared_memory, run.shared_memory);
        return true;
    }
    stack->slices_each = run.info.shape.slices;
    run.first_page = last ? source_page_count(source) : 0;
    if (source->run_count == stack->run_capacity && !grow_runs(source, error))
        return false;
    source->runs[source->run_count++] = run;
    return true;
}

static bool add_member(Source *source, const char *path, Error *error) {
    Stack *stack = source->state;
    Member *member = &stack->members[stack->count++];
    int earlier_runs = source->run_count;
    member->path = path;
    member->first_page = earlier_runs ? source_page_count(source) : 0;
    if (!source_open(&member->source, path, &stack->member_options, error))
        return false;
    if (source_page_count(&member->source) > MAX_SIDE - member->first_page)
        return fail(error, "%s: the stack is over the limit of 1,000,000 pages", member->source.input.name);
    for (int i = 0; i < member->source.run_count; i++)
        if (!add_run(source, member->source.runs[i], member->source.input.name, error))
            return false;
    if (member->source.can_reopen) {
        source_close(&member->source);
        if (source->run_count == earlier_runs)
            arena_free(&member->source.arena);
    }
    return true;
}

static Member *member_of(const Stack *stack, int page) {
    int low = 0;
    for (int high = stack->count; high - low > 1;) {
        int middle = low + (high - low) / 2;
        *(stack->members[middle].first_page <= page ? &low : &high) = middle;
    }
    return &stack->members[low];
}

static const Shape *page_shape(const Source *source, int page) {
    int run = source->run_count - 1;
    while (source->runs[run].first_page > page)
        run--;
    return &source->runs[run].info.shape;
}

static void release(Source *source) {
    source_close(source);
    arena_free(&source->arena);
}

/* Headers were read once already, and their warnings given. */
static bool reopen(Stack *stack, const Member *member, Error *error) {
    ReadOptions quiet = stack->member_options;
    quiet.warnings = (Warnings){0};
    release(&stack->reopened);
    stack->current = NULL;
    if (!source_open(&stack->reopened, member->path, &quiet, error))
        return false;
    stack->reopened.options.warnings = stack->member_options.warnings;
    stack->current = member;
    return true;
}

static bool read_stack(Source *source, int lane, int page, int y, int rows, void *pixels, Error *error) {
    (void)lane;
    Stack *stack = source->state;
    Member *member = member_of(stack, page);
    int own_page = page - member->first_page;
    Source *file = member->source.can_reopen ? &stack->reopened : &member->source;
    if (member->source.can_reopen && y == 0) {
        if ((member != stack->current || page <= stack->last_page) && !reopen(stack, member, error))
            return false;
        if (own_page >= source_page_count(file) ||
            !same_pixels(page_shape(file, own_page), page_shape(source, page)))
            return fail(error, "%s: the file changed while the stack was being read", member->path);
    }
    stack->last_page = page;
    return file->decoder->read(file, 0, own_page, y, rows, pixels, error);
}

static void close_stack(Source *source) {
    Stack *stack = source->state;
    release(&stack->reopened);
    for (int i = 0; i < stack->count; i++)
        release(&stack->members[i].source);
}

bool source_open_stack(Source *source, const char *const *paths, int count, const ReadOptions *options,
                       Error *error) {
    static const Decoder decoder = {.read = read_stack, .close = close_stack};
    *source = (Source){.input.fd = -1, .options = *options};
    if (count < 1)
        return fail(error, "a stack needs at least one file");
    Stack *stack = arena_alloc(&source->arena, 1, sizeof *stack);
    Member *members = arena_alloc(&source->arena, (size_t)count, sizeof *members);
    if (!stack || !members)
        return fail_memory(error);
    *stack = (Stack){members, .member_options = *options, .reopened.input.fd = -1};
    stack->member_options.lanes = 1;
    source->state = stack;
    source->decoder = &decoder;
    for (int i = 0; i < count; i++)
        if (!add_member(source, paths[i], error))
            return false;
    source->format = members[0].source.format;
    return true;
}
