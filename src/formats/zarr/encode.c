/* Writes an OME-Zarr image. Every chunk gets a file, even one of zeros, so that the files alone say what is
 * done. */
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "formats/deflate/zstandard.h"
#include "formats/items.h"
#include "formats/zarr/array.h"
#include "formats/zarr/describe.h"
#include "formats/zarr/old_store.h"

#ifdef HAVE_ZARR

typedef struct {
    ZarrLayout layout;
    size_t chunk_bytes;
    json_t *attributes;                 /* the image's */
    Shape shape;                        /* of the last level */
    AxisScale scales[IMAGE_AXIS_COUNT]; /* likewise */
} State;

/* The sides that --chunk leaves open are a Zarr input's, or else the usual ones. */
static void choose_chunk(const Writer *writer, const ZarrImage *input, bool has_depth, int chunk[BOX_AXES]) {
    static const int flat[AXIS_COUNT] = {1024, 1024, 1}, deep[AXIS_COUNT] = {256, 256, 32};
    const int *usual = has_depth ? deep : flat;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++) {
        chunk[axis] = input && input->dimensions[axis] != NO_DIMENSION ? input->chunk[axis] : usual[axis];
        if (writer->options.chunk[axis] > 0)
            chunk[axis] = writer->options.chunk[axis];
    }
    if (!has_depth)
        chunk[AXIS_Z] = 1;
    chunk[AXIS_T] = chunk[BOX_CHANNELS] = 1;
}

static ZarrLayout choose_layout(const Writer *writer) {
    static const int order[BOX_AXES] = {AXIS_T, BOX_CHANNELS, AXIS_Z, AXIS_Y, AXIS_X};
    const ZarrImage *input = writer->original ? writer->original->zarr : NULL;
    ImageBox all = box_of_shape(writer->info.shape);
    all.along[BOX_CHANNELS].end = image_all_channels(&writer->info);
    ZarrLayout layout = {input ? input->version : 3};
    bool has_depth = false;
    for (const int *axis = order; axis < order + BOX_AXES; axis++) {
        if (*axis <= AXIS_Y || all.along[*axis].end > 1 ||
            (input && input->dimensions[*axis] != NO_DIMENSION)) {
            layout.axes[layout.rank++] = *axis;
            has_depth |= *axis == AXIS_Z;
        }
    }
    choose_chunk(writer, input, has_depth, layout.chunk);
    return layout;
}

static bool begin_image(Writer *writer, Error *error) {
    if (!writer_take_one_array(writer, error) || !jansson_load(writer->name, error))
        return false;
    State *state = writer->state = calloc(1, sizeof *state);
    if (!state)
        return fail_memory(error);
    state->layout = choose_layout(writer);
    state->chunk_bytes = (size_t)item_type_of(&writer->info).size;
    for (Axis axis = AXIS_X; axis < AXIS_COUNT; axis++)
        state->chunk_bytes = size_mul(state->chunk_bytes, (size_t)state->layout.chunk[axis]);
    if (state->chunk_bytes > ZARR_MOST_CHUNK_BYTES)
        return fail(error, "%s: a chunk is over the limit of 1 GB; give a smaller --chunk", writer->name);
    for (Axis axis = AXIS_X; axis < IMAGE_AXIS_COUNT; axis++)
        state->scales[axis] = geometry_rising_scale(&writer->info.traits.geometry, axis,
                                                    box_of_shape(writer->info.shape).along[axis].end);
    const ZarrImage *input = writer->original ? writer->original->zarr : NULL;
    if (writer->options.replaces && input && input->has_further_levels && !writer->options.makes_pyramid)
        loss_submit(&writer->options.losses, (Loss){LOSS_OF_CONTENT, writer->name, "its further levels",
                                                    "give --pyramid to make them anew"});
    state->attributes = zarr_image_attributes(&state->layout, &writer->info);
    return state->attributes || fail_memory(error);
}

/* Each level covers the same ground as the last. */
static void follow_shrink(State *state, Shape next) {
    for (Axis axis = AXIS_X; axis <= AXIS_Y; axis++) {
        AxisScale *scale = &state->scales[axis];
        double spacing = scale->spacing * shape_length(state->shape, axis) / shape_length(next, axis);
        scale->origin += (spacing - scale->spacing) / 2;
        scale->spacing = spacing;
    }
}

static bool begin_section(Writer *writer, PieceLayout *layout, Error *error) {
    if (writer->level > 0)
        follow_shrink(writer->state, writer->info.shape);
    else if (!begin_image(writer, error))
        return false;
    State *state = writer->state;
    state->shape = writer->info.shape;
    memcpy(layout->chunk, state->layout.chunk, sizeof layout->chunk);
    layout->encoded_bytes = zstd_bound(state->chunk_bytes);
    return zarr_add_level(state->attributes, &state->layout, state->scales) || fail_memory(error);
}

static void chunk_key(const Writer *writer, BoxIndex cell, int channel, char key[KEY_SIZE]) {
    const ZarrLayout *layout = &((const State *)writer->state)->layout;
    cell.along[BOX_CHANNELS] = cell.along[BOX_CHANNELS] * image_stored_channels(&writer->info) + channel;
    int length = snprintf(key, KEY_SIZE, "%d%s", writer->level, layout->version == 3 ? "/c" : "");
    for (int i = 0; i < layout->rank; i++)
        length += snprintf(key + length, (size_t)(KEY_SIZE - length), "/%d", cell.along[layout->axes[i]]);
}

static Blob pack(const Writer *writer, void *samples, void *room, Error *error) {
    size_t size = ((const State *)writer->state)->chunk_bytes;
    if (writer->info.traits.values.bilevel)
        items_from_bilevel(samples, size);
    if (HOST_IS_BIG_ENDIAN)
        swap_bytes(samples, size, (size_t)item_type_of(&writer->info).size);
    ZstdPacker packer = {0};
    Blob packed = {room, zstd_pack(&packer, samples, size, room, writer->name, error)};
    zstd_packer_free(&packer);
    return packed;
}

/* Frees `document`, which is NULL if memory ran out. `level` is -1 for the image itself. */
static bool put_json(const Writer *writer, int level, const char *name, json_t *document, Error *error) {
    char key[KEY_SIZE];
    if (level < 0)
        snprintf(key, sizeof key, "%s", name);
    else
        snprintf(key, sizeof key, "%d/%s", level, name);
    char *text = document ? jansson->json_dumps(document, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) : NULL;
    bool is_put =
        text ? partial_put(&writer->partial, key, (Blob){(const unsigned char *)text, strlen(text)}, error)
             : fail_memory(error);
    free(text);
    if (document)
        jansson->json_delete(document);
    return is_put;
}

static bool describe_level(const Writer *writer, Error *error) {
    const ZarrLayout *layout = &((const State *)writer->state)->layout;
    if (layout->version == 2 &&
        !put_json(writer, writer->level, ".zattrs", zarr_array_attributes(layout, &writer->info), error))
        return false;
    return put_json(writer, writer->level, layout->version == 2 ? ".zarray" : "zarr.json",
                    zarr_array_description(layout, &writer->info), error);
}

/* This comes last, so that no program takes an unfinished folder for an image. */
static bool describe_image(const Writer *writer, Error *error) {
    State *state = writer->state;
    json_t *attributes = state->attributes;
    state->attributes = NULL;
    if (state->layout.version == 3)
        return put_json(writer, -1, "zarr.json",
                        jansson->json_pack("{s:i, s:s, s:o}", "zarr_format", 3, "node_type", "group",
                                           "attributes", attributes),
                        error);
    return put_json(writer, -1, ".zattrs", attributes, error) &&
           put_json(writer, -1, ".zgroup", jansson->json_pack("{s:i}", "zarr_format", 2), error);
}

static bool check_old(const Writer *writer, Error *error) {
    return zarr_check_old_store(writer->partial.path, writer->name, error);
}

static void close_zarr(Writer *writer) {
    State *state = writer->state;
    if (state && state->attributes)
        jansson->json_delete(state->attributes);
    free(state);
}

static const StoreEncoder store = {zarr_is_own_key, check_old,     chunk_key, pack,
                                   describe_level,  describe_image};
const Encoder zarr_encoder = {.begin_section = begin_section, .close = close_zarr, .store = &store};

#endif
