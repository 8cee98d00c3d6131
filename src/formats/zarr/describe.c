#include "formats/zarr/describe.h"

#include "base/choices.h"
#include "formats/items.h"

#ifdef HAVE_ZARR

/* Jansson's functions take over the values that they are given, and fail on NULL. So a failure anywhere in a
 * tree makes the whole NULL. */
static json_t *with_element(json_t *array, json_t *element) {
    if (jansson->json_array_append_new(array, element) == 0)
        return array;
    if (array)
        jansson->json_delete(array);
    return NULL;
}

static json_t *with_member(json_t *object, const char *key, json_t *value) {
    if (jansson->json_object_set_new(object, key, value) == 0)
        return object;
    if (object)
        jansson->json_delete(object);
    return NULL;
}

static json_t *list_of(const ZarrLayout *layout, const int by_axis[BOX_AXES]) {
    json_t *list = jansson->json_pack("[]");
    for (int i = 0; i < layout->rank; i++)
        list = with_element(list, jansson->json_pack("i", by_axis[layout->axes[i]]));
    return list;
}

static json_t *name_of(int axis) {
    return jansson->json_pack("s#", &ZARR_AXIS_NAMES[axis], 1);
}

static json_t *names_of(const ZarrLayout *layout) {
    json_t *list = jansson->json_pack("[]");
    for (int i = 0; i < layout->rank; i++)
        list = with_element(list, name_of(layout->axes[i]));
    return list;
}

static json_t *type_of(const ZarrLayout *layout, const ImageInfo *info) {
    ItemType type = item_type_of(info);
    if (info->traits.values.bilevel)
        return jansson->json_pack("s", layout->version == 2 ? "|b1" : "bool");
    char name[16];
    if (layout->version == 2)
        snprintf(name, sizeof name, "%c%c%d", type.size == 1 ? '|' : '<', type.kind, type.size);
    else
        snprintf(name, sizeof name, "%s%s%d", type.kind == 'u' ? "u" : "", type.kind == 'f' ? "float" : "int",
                 8 * type.size);
    return jansson->json_pack("s", name);
}

json_t *zarr_array_attributes(const ZarrLayout *layout, const ImageInfo *info) {
    const Traits *traits = &info->traits;
    json_t *attributes = jansson->json_pack("{}");
    if (layout->version == 2)
        attributes = with_member(attributes, "_ARRAY_DIMENSIONS", names_of(layout));
    bool has_pixel_channels = image_stored_channels(info) > 1 && info->shape.stack_channels == 1;
    bool has_own_white = traits->values.white != sample_white(traits->values.type);
    if (!has_pixel_channels && !has_own_white)
        return attributes;
    json_t *notes = jansson->json_pack("{s:f}", "white", traits->values.white);
    if (has_pixel_channels) {
        const char *colour = ZARR_COLOURS;
        for (int i = 0; i < (int)traits->colour.model; i++)
            colour = choice_next(colour);
        notes = with_member(notes, "colour", jansson->json_pack("s#", colour, choice_length(colour)));
        notes = with_member(notes, "alpha", jansson->json_pack("b", traits->colour.has_alpha));
    }
    return with_member(attributes, ZARR_OWN_NOTES, notes);
}

json_t *zarr_array_description(const ZarrLayout *layout, const ImageInfo *info) {
    Shape shape = info->shape;
    json_t *lengths = list_of(
        layout, (int[]){shape.width, shape.height, shape.slices, shape.frames, image_all_channels(info)});
    json_t *chunk = list_of(layout, layout->chunk), *type = type_of(layout, info);
    json_t *fill = jansson->json_pack(info->traits.values.bilevel ? "b" : "i", 0);
    if (layout->version == 2)
        return jansson->json_pack("{s:i, s:o, s:o, s:o, s:o, s:s, s:n, s:s, s:{s:s, s:i}}", "zarr_format", 2,
                                  "shape", lengths, "chunks", chunk, "dtype", type, "fill_value", fill,
                                  "order", "C", "filters", "dimension_separator", "/", "compressor", "id",
                                  "zstd", "level", 1);
    json_t *grid =
        jansson->json_pack("{s:s, s:{s:o}}", "name", "regular", "configuration", "chunk_shape", chunk);
    json_t *keys = jansson->json_pack("{s:s, s:{s:s}}", "name", "default", "configuration", "separator", "/");
    json_t *codecs = jansson->json_pack("[{s:s, s:{s:s}}, {s:s, s:{s:i, s:b}}]", "name", "bytes",
                                        "configuration", "endian", "little", "name", "zstd", "configuration",
                                        "level", 1, "checksum", false);
    return jansson->json_pack("{s:i, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "zarr_format", 3,
                              "node_type", "array", "shape", lengths, "data_type", type, "chunk_grid", grid,
                              "chunk_key_encoding", keys, "fill_value", fill, "codecs", codecs,
                              "dimension_names", names_of(layout), "attributes",
                              zarr_array_attributes(layout, info));
}

static json_t *axes_of(const ZarrLayout *layout, const ImageInfo *info) {
    static const char *const types[BOX_AXES] = {"space", "space", "space", "time", "channel"};
    json_t *list = jansson->json_pack("[]");
    for (const int *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        const Unit *unit =
            *axis == BOX_CHANNELS ? NULL : geometry_rising_scale(&info->traits.geometry, (Axis)*axis, 1).unit;
        list = with_element(list, jansson->json_pack("{s:o, s:s, s:s*}", "name", name_of(*axis), "type",
                                                     types[*axis], "unit", unit ? unit->full_name : NULL));
    }
    return list;
}

/* OME has names only among its settings for display, which need a colour and a range too. */
static json_t *channels_of(const ImageInfo *info) {
    static const char *const colours[] = {"FF0000", "00FF00", "0000FF", "FFFFFF",
                                          "00FFFF", "FF00FF", "FFFF00"};
    json_t *list = jansson->json_pack("[]");
    double white = info->traits.values.white;
    int count = image_all_channels(info);
    for (int i = 0; i < count; i++)
        list = with_element(list, jansson->json_pack("{s:s, s:s, s:{s:f, s:f, s:f, s:f}}", "label",
                                                     image_channel_name(info, i), "color",
                                                     count == 1 ? "FFFFFF" : colours[i % COUNT_OF(colours)],
                                                     "window", "min", 0.0, "max", white, "start", 0.0, "end",
                                                     white));
    return jansson->json_pack("{s:o}", "channels", list);
}

json_t *zarr_image_attributes(const ZarrLayout *layout, const ImageInfo *info) {
    bool is_old = layout->version == 2;
    json_t *notes =
        jansson->json_pack("{s:s*, s:[{s:s*, s:o, s:[]}]}", "version", is_old ? NULL : "0.5", "multiscales",
                           "version", is_old ? "0.4" : NULL, "axes", axes_of(layout, info), "datasets");
    if (info->traits.source.named_channels == image_all_channels(info))
        notes = with_member(notes, "omero", channels_of(info));
    return is_old ? notes : jansson->json_pack("{s:o}", "ome", notes);
}

bool zarr_add_level(json_t *attributes, const ZarrLayout *layout, const AxisScale scales[IMAGE_AXIS_COUNT]) {
    json_t *notes = layout->version == 2 ? attributes : jansson->json_object_get(attributes, "ome");
    json_t *levels = jansson->json_object_get(element_of(member_of(notes, "multiscales"), 0), "datasets");
    json_t *spacings = jansson->json_pack("[]"), *origins = jansson->json_pack("[]");
    for (const int *axis = layout->axes; axis < layout->axes + layout->rank; axis++) {
        AxisScale scale = *axis == BOX_CHANNELS ? (AxisScale){1} : scales[*axis];
        spacings = with_element(spacings, jansson->json_pack("f", scale.spacing));
        origins = with_element(origins, jansson->json_pack("f", scale.origin));
    }
    char path[24];
    snprintf(path, sizeof path, "%zu", count_of(levels));
    json_t *level =
        jansson->json_pack("{s:s, s:[{s:s, s:o}, {s:s, s:o}]}", "path", path, "coordinateTransformations",
                           "type", "scale", "scale", spacings, "type", "translation", "translation", origins);
    return jansson->json_array_append_new(levels, level) == 0;
}

#endif
