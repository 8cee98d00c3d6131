/* Opens a store, and delivers boxes of its image from the chunks that they touch. */
#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/choices.h"
#include "base/paths.h"
#include "formats/zarr/axes.h"
#include "formats/zarr/chunk.h"
#include "os/identity.h"

#ifdef HAVE_ZARR

enum { MOST_SERIES = 100000 };

typedef struct {
    Metadata metadata;
    ZarrImage image;
    ZarrArray array;
    bool has_pixel_channels; /* the array's channels are those of a pixel, not a hyperstack's */
    Moment described_at;     /* when its JSON last changed */
    atomic_flag salvaged;
} Zarr;

/* The nodes that lead to the array. The last two may be the root too. */
typedef struct {
    Reader *reader;
    ZarrNode nodes[3];
    int count;
    const char *folder;    /* of the last */
    const ZarrNode *group; /* that describes the image, or NULL */
    Error *error;
} Way;

static bool is_within(const char *folder, const char *root, Error *error) {
    char *inner = file_resolved(folder), *outer = file_resolved(root);
    bool is_inside = inner && outer ? path_is_below(inner, outer) : fail_memory(error);
    free(inner);
    free(outer);
    return is_inside;
}

static void note_description(Zarr *zarr, const char *folder) {
    static const char *const names[] = {"zarr.json", ".zarray", ".zattrs"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char path[PATH_MAX];
        struct stat status;
        if (snprintf(path, sizeof path, "%s/%s", folder, names[i]) < PATH_MAX && stat(path, &status) == 0)
            zarr->described_at = moment_later(zarr->described_at, moment_of(&status, WHEN_CHANGED));
    }
}

static const ZarrNode *enter(Way *way, const char *folder) {
    ZarrNode *node = &way->nodes[way->count++];
    way->folder = folder;
    note_description(way->reader->state, folder);
    return zarr_node_open(node, folder, way->error) ? node : NULL;
}

/* The path comes from the store's own text, so it is followed only within the store. */
static const ZarrNode *enter_below(Way *way, const char *path) {
    const char *root = way->reader->input.name;
    size_t size = strlen(way->folder) + strlen(path) + 2;
    char *folder = arena_alloc(&way->reader->arena, size, 1);
    if (!folder) {
        fail_memory(way->error);
        return NULL;
    }
    snprintf(folder, size, "%s/%s", way->folder, path);
    if (*path != '/' && is_within(folder, root, way->error))
        return enter(way, folder);
    fail(way->error, "%s: the path '%.200s' of its image does not lead to a place within the store", root,
         path);
    return NULL;
}

/* bioformats2raw numbers a file's images from 0. */
static const ZarrNode *enter_series(Way *way) {
    Reader *reader = way->reader;
    char path[PATH_MAX];
    int count = 0;
    while (count < MOST_SERIES && snprintf(path, sizeof path, "%s/%d", way->folder, count) < PATH_MAX &&
           folder_is_zarr(path))
        count++;
    if (count > 1 && !reader->options.picks_series) {
        fail(way->error, "%s: it holds %d images; choose one with --series N, from 0", reader->input.name,
             count);
        return NULL;
    }
    int series = reader_pick_series(reader, int_max(count, 1), way->error);
    snprintf(path, sizeof path, "%d", series);
    return series < 0 ? NULL : enter_below(way, path);
}

static const ZarrNode *find_array(Way *way) {
    const char *name = way->reader->input.name;
    const ZarrNode *node = enter(way, name);
    if (node && !node->is_array && !zarr_multiscale(node) &&
        member_of(zarr_ome_notes(node), "bioformats2raw.layout"))
        node = enter_series(way);
    if (node && zarr_multiscale(node)) {
        way->group = node;
        node = enter_below(
            way, string_of(member_of(element_of(member_of(zarr_multiscale(node), "datasets"), 0), "path")));
    }
    if (node && !node->is_array) {
        fail(way->error, "%s: this group is no OME-Zarr image; name an array or an image in it, as %s/NAME",
             name, way->folder);
        return NULL;
    }
    return node;
}

static bool read_channel_names(const Way *way, ImageInfo *info) {
    const json_t *channels = member_of(member_of(zarr_ome_notes(way->group), "omero"), "channels");
    int count = image_all_channels(info);
    if (count_of(channels) != (size_t)count)
        return true;
    const char **names = arena_alloc(&way->reader->arena, (size_t)count, sizeof *names);
    for (int i = 0; names && i < count; i++) {
        const char *label = string_of(member_of(element_of(channels, i), "label"));
        if (!(names[i] = arena_text(&way->reader->arena, label, strlen(label))))
            names = NULL;
    }
    info->traits.source.channel_names = names;
    info->traits.source.named_channels = count;
    return names || fail_memory(way->error);
}

static void join_channels(Zarr *zarr, const json_t *notes, ImageInfo *info) {
    enum { MOST_JOINED = 1024 };
    int colour = choice_index(ZARR_COLOURS, span_of(string_of(member_of(notes, "colour"))));
    bool has_alpha = json_is_true(member_of(notes, "alpha"));
    int channels = info->shape.stack_channels, colours = channels - has_alpha;
    bool fits = colour == COLOUR_CMYK
                    ? colours == 4
                    : colours > 0 && (colour == COLOUR_BANDS || colour == (int)colour_of_count(colours));
    zarr->has_pixel_channels = fits && channels <= MOST_JOINED;
    if (!zarr->has_pixel_channels)
        return;
    info->shape.channels = channels;
    info->shape.stack_channels = 1;
    traits_recolour(&info->traits, (Colour)colour, has_alpha);
    if (shape_pages(info->shape) == 1)
        info->traits.geometry.cohesion = PAGES_LOOSE;
}

/* Whether a node's attributes hold more than imfilt writes there. */
static bool has_other_notes(const json_t *attributes, const char *known) {
    size_t count = jansson->json_object_size(attributes);
    for (const char *word = known; word; word = choice_next(word)) {
        char key[32];
        snprintf(key, sizeof key, "%.*s", choice_length(word), word);
        count -= member_of(attributes, key) != NULL;
    }
    return count > 0;
}

static bool describe_group(const Way *way, Zarr *zarr, ImageInfo *info) {
    const json_t *multiscale = zarr_multiscale(way->group), *notes = zarr_ome_notes(way->group);
    zarr->image.has_further_levels = count_of(member_of(multiscale, "datasets")) > 1;
    zarr_read_scales(multiscale, zarr->image.dimensions, &info->traits.geometry);
    if (has_other_notes(way->group->attributes, "ome|multiscales|omero") ||
        has_other_notes(notes, "version|multiscales|omero") ||
        has_other_notes(member_of(notes, "omero"), "channels"))
        zarr->metadata.passed_over = "its attributes";
    if (member_of(notes, "image-label"))
        info->traits.values.quantity = QUANTITY_CLASSES;
    return read_channel_names(way, info);
}

static bool describe(const Way *way, const ZarrNode *node, Zarr *zarr) {
    Reader *reader = way->reader;
    const ZarrArray *array = &zarr->array;
    ZarrImage *image = &zarr->image;
    image->version = node->version;
    zarr_find_axes(way->group ? zarr_multiscale(way->group) : NULL, node, array->rank, image->dimensions);
    double lengths[BOX_AXES];
    for (int axis = 0; axis < BOX_AXES; axis++) {
        int dimension = image->dimensions[axis];
        lengths[axis] = dimension == NO_DIMENSION ? 1 : array->lengths[dimension];
        image->chunk[axis] = dimension == NO_DIMENSION ? 1 : array->chunk[dimension];
    }
    ImageInfo info;
    if (!reader_size_stack(reader, lengths, &info, way->error))
        return false;
    const json_t *notes = member_of(node->attributes, ZARR_OWN_NOTES);
    join_channels(zarr, notes, &info);
    items_describe(reader, array->type, false, &info);
    double white = number_of(member_of(notes, "white"), 0);
    if (white > 0 && isnormal((float)white))
        info.traits.values.white = white;
    if (has_other_notes(node->attributes, ZARR_OWN_NOTES "|_ARRAY_DIMENSIONS"))
        zarr->metadata.passed_over = "its attributes";
    zarr->metadata.zarr = image;
    if (way->group && !describe_group(way, zarr, &info))
        return false;
    Section *section = reader_single_page(reader, info, &zarr->metadata, way->error);
    if (!section)
        return false;
    section->sequential = false;
    section->piece_rows = image->chunk[AXIS_Y];
    section->worker_memory = zarr_chunk_scratch(array);
    memcpy(section->chunk, image->chunk, sizeof section->chunk);
    return true;
}

static bool open_zarr(Reader *reader, Error *error) {
    Zarr *zarr = reader->state = arena_alloc(&reader->arena, 1, sizeof *zarr);
    if (!zarr)
        return fail_memory(error);
    Way way = {reader, .error = error};
    const ZarrNode *node = find_array(&way);
    bool is_open =
        node && zarr_array_parse(&zarr->array, node, way.folder, error) && describe(&way, node, zarr);
    for (int i = 0; i < way.count; i++)
        zarr_node_close(&way.nodes[i]);
    return is_open;
}

/* A box of the image, with the array's channels in place of the hyperstack's. */
static ImageBox box_in_array(const Reader *reader, ImageBox box) {
    if (((const Zarr *)reader->state)->has_pixel_channels)
        box.along[BOX_CHANNELS] = (Range){0, image_stored_channels(&reader->sections->info)};
    return box;
}

static void list_by_dimension(const ZarrImage *image, BoxIndex index, int list[BOX_AXES]) {
    for (int axis = 0; axis < BOX_AXES; axis++)
        if (image->dimensions[axis] != NO_DIMENSION)
            list[image->dimensions[axis]] = index.along[axis];
}

/* The first of the planes that a sample of the array goes to. */
static int plane_of(const Reader *reader, const BoxTarget *target, BoxIndex at) {
    int channel = 0;
    if (((const Zarr *)reader->state)->has_pixel_channels) {
        channel = at.along[BOX_CHANNELS] * wide_parts(reader->sections->info.traits.values.wide);
        at.along[BOX_CHANNELS] = 0;
    }
    for (int axis = 0; axis < BOX_AXES; axis++)
        at.along[axis] -= target->box.along[axis].start;
    return shape_page_at(target->slab, at) * target->slab.channels + channel;
}

/* `count` items from the array's `at` on, which lie `step` bytes apart. */
static void deliver_row(const Reader *reader, const BoxTarget *target, BoxIndex at, const uint8_t *items,
                        ptrdiff_t step, int count) {
    const ImageInfo *info = &reader->sections->info;
    ItemType type = ((const Zarr *)reader->state)->array.type;
    ptrdiff_t parts = wide_parts(info->traits.values.wide), size = (ptrdiff_t)sample_size(info->shape.type);
    ptrdiff_t height = range_length(target->box.along[AXIS_Y]),
              x = at.along[AXIS_X] - target->box.along[AXIS_X].start;
    void *const *rows = target->rows + plane_of(reader, target, at) * height + at.along[AXIS_Y] -
                        target->box.along[AXIS_Y].start;
    if (parts == 1 && target->step == 1) {
        items_to_samples(type, info, items, step, (char *)*rows + x * size, (size_t)count);
        return;
    }
    for (int i = 0; i < count; i++, x++, items += step) {
        uint64_t sample;
        items_to_samples(type, info, items, step, &sample, 1);
        for (ptrdiff_t part = 0; part < parts; part++)
            memcpy((char *)rows[part * height] + x * target->step * size, (char *)&sample + part * size,
                   (size_t)size);
    }
}

/* An absent chunk is its one item, with strides of 0. */
static void deliver_chunk(const Reader *reader, const BoxTarget *target, BoxIndex cell,
                          const uint8_t *items) {
    const Zarr *zarr = reader->state;
    const ZarrImage *image = &zarr->image;
    ptrdiff_t strides[BOX_AXES];
    for (int axis = 0; axis < BOX_AXES; axis++)
        strides[axis] = items && image->dimensions[axis] != NO_DIMENSION
                            ? zarr->array.strides[image->dimensions[axis]]
                            : 0;
    ImageBox rows = box_in_cells(box_of_index(cell), image->chunk, box_in_array(reader, target->box));
    int count = range_length(rows.along[AXIS_X]);
    rows.along[AXIS_X].end = rows.along[AXIS_X].start + 1;
    BoxIndex at = box_first(rows);
    do {
        const uint8_t *first = items ? items : zarr->array.fill;
        for (int axis = 0; axis < BOX_AXES; axis++)
            first += at.along[axis] % image->chunk[axis] * strides[axis];
        deliver_row(reader, target, at, first, strides[AXIS_X], count);
    } while (box_advance(rows, &at));
}

static bool tolerate(const Reader *reader, const Error *damage, Error *error) {
    if (!reader->options.salvage || damage->kind != ERROR_OTHER)
        return fail_like(error, damage);
    if (!atomic_flag_test_and_set(&((Zarr *)reader->state)->salvaged))
        warning(&reader->options.warnings, "%s; part of the image may be missing", damage->message);
    return true;
}

static bool read_box(const Reader *reader, const BoxTarget *target, void *scratch, Error *error) {
    const Zarr *zarr = reader->state;
    ImageBox cells = box_of_cells(box_in_array(reader, target->box), zarr->image.chunk);
    BoxIndex cell = box_first(cells);
    do {
        int list[BOX_AXES];
        list_by_dimension(&zarr->image, cell, list);
        bool is_absent;
        Error damage = {0};
        bool is_read = zarr_chunk_read(&zarr->array, list, scratch, &is_absent, &damage);
        if (!is_read && !tolerate(reader, &damage, error))
            return false;
        deliver_chunk(reader, target, cell, is_read && !is_absent ? scratch : NULL);
    } while (box_advance(cells, &cell));
    return true;
}

static Moment box_changed_at(const Reader *reader, ImageBox box) {
    const Zarr *zarr = reader->state;
    Moment newest = zarr->described_at;
    ImageBox cells = box_of_cells(box_in_array(reader, box), zarr->image.chunk);
    BoxIndex cell = box_first(cells);
    do {
        int list[BOX_AXES];
        list_by_dimension(&zarr->image, cell, list);
        newest = moment_later(newest, zarr_chunk_changed_at(&zarr->array, list));
    } while (box_advance(cells, &cell));
    return newest;
}

/* For --stack and for kernels, which take a page's rows. Each call decodes whole chunks. */
static bool read_rows(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error) {
    (void)worker;
    Shape shape = reader->sections->info.shape;
    ImageBox box = box_of_index(shape_index_of_page(shape, page));
    box.along[AXIS_X] = (Range){0, shape.width};
    box.along[AXIS_Y] = (Range){y, y + rows};
    void **table = calloc((size_t)shape.channels * rows, sizeof *table),
         *scratch = malloc(reader->sections->worker_memory);
    for (size_t i = 0; table && i < (size_t)shape.channels * rows; i++)
        table[i] = (char *)pixels + i % rows * shape_row_bytes(shape) + i / rows * sample_size(shape.type);
    bool is_read =
        table && scratch
            ? read_box(reader, &(BoxTarget){box, shape_as_plain_stack(shape, 1), table, shape.channels},
                       scratch, error)
            : fail_memory(error);
    free(table);
    free(scratch);
    return is_read;
}

const Decoder zarr_decoder = {
    .open = open_zarr, .read = read_rows, .read_box = read_box, .box_changed_at = box_changed_at};

#endif
