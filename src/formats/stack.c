/* Many files as the pages of one image. A worker has one open at a time, so that their number is not bounded
 * by the limit on open files; only pipes stay open. */
#include <assert.h>
#include <stdatomic.h>
#include <string.h>

#include "base/buffer.h"
#include "formats/codec.h"

typedef struct {
    const char *path;
    Reader *reader; /* kept only for a pipe, or for metadata that the stack uses */
    bool can_reopen;
    int first_page, pages;
    atomic_bool was_read; /* to its end, so all that reading it can bring to light has been told */
} Member;

typedef struct {
    Member *current; /* the one that `reopened` is; NULL while that is being opened */
    Reader *reopened;
    int last_page; /* that was read */
    const ReadOptions *options;
} Worker;

typedef struct {
    Member *members;
    int count;       /* so far */
    int slices_each; /* of the last section's parts; 0 if they differ */
    Buffer sections; /* of Section */
    Buffer delays;   /* an int for each page */
    bool is_animated;
    int plays; /* of the first animation */
    ReadOptions member_options;
    Worker workers[];
} Stack;

static bool same_pixels(const Shape *a, const Shape *b) {
    return a->width == b->width && a->height == b->height && a->channels == b->channels && a->type == b->type;
}

/* The palette that gives the samples their meaning, or NULL. */
static const Palette *indexed_palette(const Traits *traits) {
    bool has_indices =
        traits->colour.palette_use == PALETTE_INDEXED || traits->colour.palette_use == PALETTE_RETAINED;
    return has_indices ? traits->colour.palette : NULL;
}

static bool same_traits(const Traits *a, const Traits *b) {
    return a->colour.model == b->colour.model && a->colour.has_alpha == b->colour.has_alpha &&
           a->values.white == b->values.white && a->values.wide == b->values.wide &&
           a->geometry.orientation == b->geometry.orientation &&
           no_data_equal(a->values.no_data, b->values.no_data) &&
           palette_equal(indexed_palette(a), indexed_palette(b));
}

/* A section has the metadata of its first member, which must therefore be true of the others' samples. */
static bool continues(const Section *section, const Section *next) {
    const Shape *a = &section->info.shape, *b = &next->info.shape;
    if (!same_pixels(a, b) || a->stack_channels != b->stack_channels)
        return false;
    return same_traits(&section->info.traits, &next->info.traits) &&
           metadata_means_the_same(section->metadata, next->metadata);
}

/* Adds the pages as time points if either side has those, and else as slices. False if they do not fit. */
static bool join(Reader *reader, Shape *section, Shape next) {
    Stack *stack = reader->state;
    bool in_time = reader->options.along_time || section->frames > 1 || next.frames > 1;
    if (in_time && stack->slices_each != next.slices)
        return false;
    if (in_time) {
        section->frames = section->frames * section->slices / next.slices + next.frames;
        section->slices = next.slices;
    } else {
        section->slices += next.slices;
        stack->slices_each = stack->slices_each == next.slices ? next.slices : 0;
    }
    return true;
}

/* A palette that the samples do not index stays only if all members of the section have it. */
static void join_palettes(const Reader *reader, Colouring *section, const Colouring *next, const char *name) {
    if (palette_equal(section->palette, next->palette))
        return;
    if (section->palette && section->palette_use == PALETTE_VIEW)
        loss_report(&reader->options.losses, LOSS_OF_EXTRAS, name,
                    "the stack's palette, since this one differs");
    section->palette = NULL;
}

static bool add_delays(Stack *stack, const ImageInfo *info, Error *error) {
    Animation own = info->traits.source.animation;
    if (own.count > 0 && !stack->is_animated) {
        stack->is_animated = true;
        stack->plays = own.plays;
    }
    for (int page = 0; page < shape_pages(info->shape); page++) {
        int delay = page < own.count ? own.delays[page] : USUAL_DELAY;
        if (!buffer_append(&stack->delays, &delay, sizeof delay, error))
            return false;
    }
    return true;
}

static bool add_section(Reader *reader, Section section, const char *name, Error *error) {
    Stack *stack = reader->state;
    section.worker_memory = size_add(section.shared_memory, section.worker_memory);
    section.shared_memory = 0;
    section.sequential = true;
    section.gives_planes = section.unpacks_apart = false;
    memset(section.chunk, 0, sizeof section.chunk);
    section.value_scale = (ValueScale){0}; /* each member applies its own */
    section.gives_views = false;
    if (!add_delays(stack, &section.info, error))
        return false;
    Section *last = reader->section_count > 0 ? &reader->sections[reader->section_count - 1] : NULL;
    if (last && continues(last, &section) && join(reader, &last->info.shape, section.info.shape)) {
        join_palettes(reader, &last->info.traits.colour, &section.info.traits.colour, name);
        last->info.traits.values.bilevel &= section.info.traits.values.bilevel;
        last->worker_memory = size_max(last->worker_memory, section.worker_memory);
        return true;
    }
    stack->slices_each = section.info.shape.slices;
    section.first_page = last ? reader_page_count(reader) : 0;
    if (!buffer_append(&stack->sections, &section, sizeof section, error))
        return false;
    reader->sections = stack->sections.data;
    reader->section_count++;
    return true;
}

static bool add_member(Reader *reader, const char *path, Error *error) {
    Stack *stack = reader->state;
    Member *member = &stack->members[stack->count++];
    int earlier_sections = reader->section_count;
    member->path = path;
    member->first_page = earlier_sections ? reader_page_count(reader) : 0;
    Reader *file = member->reader = reader_open(path, &stack->member_options, error);
    if (!file)
        return false;
    member->pages = reader_page_count(file);
    reader->series_count = int_max(reader->series_count, file->series_count);
    if (member->pages > MAX_SIDE - member->first_page)
        return fail(error, "%s: the stack is over the limit of 1,000,000 pages", file->input.name);
    for (int i = 0; i < file->section_count; i++)
        if (!add_section(reader, file->sections[i], file->input.name, error))
            return false;
    member->can_reopen = file->can_reopen;
    if (file->can_reopen && reader->section_count > earlier_sections) {
        reader_let_go(file);
    } else if (file->can_reopen) {
        reader_close(file);
        member->reader = NULL;
    }
    return true;
}

static int compare_with_member(const void *page, const void *element) {
    const Member *member = element;
    int index = *(const int *)page - member->first_page;
    return index < 0 ? -1 : index >= member->pages;
}

static Member *member_of(const Stack *stack, int page) {
    Member *member =
        bsearch(&page, stack->members, (size_t)stack->count, sizeof *member, compare_with_member);
    assert(member);
    return member;
}

static const Shape *page_shape(const Reader *reader, int page) {
    return &reader_section_of_page(reader, page)->info.shape;
}

/* What a member's header gives away was told when the stack was opened, and the rest is told once. */
static bool has_news(const Worker *worker) {
    return worker->current && !worker->current->was_read;
}

static void pass_on_warning(void *context, const char *message) {
    const Worker *worker = context;
    if (has_news(worker))
        warning(&worker->options->warnings, "%s", message);
}

static void pass_on_loss(void *context, const Loss *loss) {
    const Worker *worker = context;
    if (has_news(worker))
        loss_submit(&worker->options->losses, *loss);
}

static bool reopen(const Stack *stack, Worker *worker, Member *member, Error *error) {
    ReadOptions options = stack->member_options;
    options.warnings = (Warnings){pass_on_warning, worker};
    options.losses = (Losses){pass_on_loss, worker};
    reader_close(worker->reopened);
    worker->options = &stack->member_options;
    worker->current = NULL;
    worker->reopened = reader_open(member->path, &options, error);
    if (worker->reopened)
        worker->current = member;
    return worker->reopened;
}

static bool read_stack(Reader *reader, int index, int page, int y, int rows, void *pixels, Error *error) {
    Stack *stack = reader->state;
    Worker *worker = &stack->workers[index];
    Member *member = member_of(stack, page);
    int own_page = page - member->first_page;
    if (member->can_reopen && y == 0) {
        if ((member != worker->current || page <= worker->last_page) && !reopen(stack, worker, member, error))
            return false;
        const Reader *file = worker->reopened;
        if (own_page >= reader_page_count(file) ||
            !same_pixels(page_shape(file, own_page), page_shape(reader, page)))
            return fail(error, "%s: the file changed while the stack was being read", member->path);
    }
    worker->last_page = page;
    Reader *file = member->can_reopen ? worker->reopened : member->reader;
    if (!reader_read(file, 0, own_page, y, rows, pixels, error))
        return false;
    if (own_page == member->pages - 1 && y + rows == page_shape(file, own_page)->height)
        member->was_read = true;
    return true;
}

static void close_stack(Reader *reader) {
    Stack *stack = reader->state;
    for (int i = 0; i < reader->options.workers; i++)
        reader_close(stack->workers[i].reopened);
    for (int i = 0; i < stack->count; i++)
        reader_close(stack->members[i].reader);
    free(stack->sections.data);
    free(stack->delays.data);
}

static bool open_members(Reader *reader, const char *const *paths, int count, Error *error) {
    static const Decoder decoder = {.read = read_stack, .close = close_stack};
    if (count < 1)
        return fail(error, "a stack needs at least one file");
    Stack *stack = arena_alloc(&reader->arena, 1, sizeof *stack + reader->options.workers * sizeof(Worker));
    Member *members = arena_alloc(&reader->arena, (size_t)count, sizeof *members);
    if (!stack || !members)
        return fail_memory(error);
    *stack = (Stack){members, .member_options = reader->options};
    stack->member_options.workers = stack->member_options.likely_workers = 1;
    reader->state = stack;
    reader->decoder = &decoder;
    for (int i = 0; i < count; i++)
        if (!add_member(reader, paths[i], error))
            return false;
    bool has_pipe = false;
    for (int i = 0; i < count; i++)
        has_pipe |= !members[i].can_reopen;
    for (Section *section = reader->sections; section < reader->sections + reader->section_count; section++) {
        section->sharing = has_pipe ? SHARED_BY_NONE : SHARED_BY_PAGES;
        if (stack->is_animated)
            section->info.traits.source.animation =
                (Animation){(const int *)stack->delays.data + section->first_page,
                            shape_pages(section->info.shape), stack->plays};
    }
    reader->format = members[0].reader->format;
    return true;
}

Reader *reader_open_stack(const char *const *paths, int count, const ReadOptions *options, Error *error) {
    if (count == 1)
        return reader_open(*paths, options, error);
    Reader *reader = reader_new(options, error);
    if (reader && open_members(reader, paths, count, error))
        return reader;
    reader_close(reader);
    return NULL;
}
