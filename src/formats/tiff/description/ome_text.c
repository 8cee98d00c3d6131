#include <stdio.h>

#include "formats/items.h"
#include "formats/tiff/description/ome.h"

/* Adding goes on after a failure, which sticks in `error`. */
typedef struct {
    Buffer *xml;
    Error *error;
} Text;

static void PRINTF_LIKE(2, 3) add(const Text *text, const char *format, ...) {
    char part[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(part, sizeof part, format, arguments);
    va_end(arguments);
    buffer_append(text->xml, part, strlen(part), text->error);
}

/* XML cannot hold most control characters at all. */
static void add_escaped(const Text *text, const char *value) {
    for (; *value; value++) {
        if (is_one_of(*value, "<>&\"'\t\n\r"))
            add(text, "&#%d;", *value);
        else if ((unsigned char)*value >= ' ')
            add(text, "%c", *value);
    }
}

static const char *spelling_of(const Unit *unit) {
    static const char *const special[][2] = {
        {"um", "&#181;m"}, {"us", "&#181;s"}, {"angstrom", "&#197;"}, {"inch", "in"}};
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (strcmp(unit->name, special[i][0]) == 0)
            return special[i][1];
    return unit->name;
}

static void add_scales(const Text *text, const Geometry *geometry) {
    static const char *const names[IMAGE_AXIS_COUNT] = {"PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ",
                                                        "TimeIncrement"};
    for (Axis axis = AXIS_X; axis < IMAGE_AXIS_COUNT; axis++) {
        AxisScale scale = geometry_scale(geometry, axis);
        if (scale.unit && scale.spacing > 0)
            add(text, " %s=\"%.15g\" %sUnit=\"%s\"", names[axis], scale.spacing, names[axis],
                spelling_of(scale.unit));
    }
}

static void add_type(const Text *text, const ImageInfo *info) {
    ItemType type = item_type_of(info);
    if (info->traits.values.bilevel)
        add(text, " Type=\"bit\"");
    else if (type.kind == 'f')
        add(text, " Type=\"%s\"", type.size == sizeof(float) ? "float" : "double");
    else
        add(text, " Type=\"%sint%d\"", type.kind == 'u' ? "u" : "", 8 * type.size);
}

bool ome_describe(const ImageInfo *info, const char *name, Buffer *xml, Error *error) {
    const Text text = {xml, error};
    Shape shape = info->shape;
    int samples = image_stored_channels(info);
    if (info->traits.values.wide == WIDE_U64 || info->traits.values.wide == WIDE_S64)
        return fail(error, "%s: OME has no 64-bit integers; write a plain TIFF, or give -d float", name);
    add(&text, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<OME "
               "xmlns=\"http://www.openmicroscopy.org/Schemas/OME/2016-06\" Creator=\"imfilt\">");
    add(&text, "<Image ID=\"Image:0\"><Pixels ID=\"Pixels:0\" DimensionOrder=\"XYCZT\"");
    add_type(&text, info);
    add(&text, " SizeX=\"%d\" SizeY=\"%d\" SizeC=\"%d\" SizeZ=\"%d\" SizeT=\"%d\"", shape.width, shape.height,
        image_all_channels(info), shape.slices, shape.frames);
    add_scales(&text, &info->traits.geometry);
    add(&text, "%s>", samples > 1 ? " Interleaved=\"true\"" : "");
    for (int channel = 0; channel < shape.stack_channels; channel++) {
        const char *label = samples == 1 ? image_channel_name(info, channel) : "";
        add(&text, "<Channel ID=\"Channel:0:%d\" SamplesPerPixel=\"%d\"%s", channel, samples,
            *label ? " Name=\"" : "");
        add_escaped(&text, label);
        add(&text, "%s/>", *label ? "\"" : "");
    }
    add(&text, "<TiffData IFD=\"0\" PlaneCount=\"%d\"/></Pixels></Image></OME>", shape_pages(shape));
    return !error->failed && buffer_append(xml, "", 1, error);
}
