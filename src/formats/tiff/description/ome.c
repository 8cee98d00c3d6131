#include "formats/tiff/description/ome.h"

#include "base/choices.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"
#include "base/text.h"
#include "metadata/xml.h"

static const char axis_letters[STACK_AXIS_COUNT] = {'C', 'Z', 'T'};

static double number(const XmlElement *element, const char *stem, char letter, double otherwise) {
    char name[32];
    snprintf(name, sizeof name, "%s%c", stem, letter);
    const char *text = xml_value(element, name);
    double value = *text ? strtod(text, NULL) : otherwise;
    return isfinite(value) && value >= 0 ? value : otherwise;
}

/* In ImageJ's spelling, which is ASCII. Beyond ASCII, OME's units start with a micro sign or are angstroms.
 */
static void copy_unit(const char *text, const char *otherwise, char unit[UNIT_NAME_SIZE]) {
    size_t length = strcspn(text, "\n");
    if (!length)
        snprintf(unit, UNIT_NAME_SIZE, "%s", otherwise);
    else if (isalpha((unsigned char)text[0]))
        snprintf(unit, UNIT_NAME_SIZE, "%.*s", (int)size_min(length, UNIT_NAME_SIZE), text);
    else if (isalpha((unsigned char)text[length - 1]))
        snprintf(unit, UNIT_NAME_SIZE, "u%c", text[length - 1]);
    else
        snprintf(unit, UNIT_NAME_SIZE, "angstrom");
}

static Calibration read_calibration(const XmlElement *pixels) {
    static const char *const unit_names[AXIS_COUNT] = {"PhysicalSizeXUnit", "PhysicalSizeYUnit",
                                                       "PhysicalSizeZUnit"};
    Calibration calibration = {
        .pixel_size = {number(pixels, "PhysicalSize", 'X', 0), number(pixels, "PhysicalSize", 'Y', 0)},
        .slice_spacing = number(pixels, "PhysicalSize", 'Z', 0),
        .frame_interval = number(pixels, "TimeIncrement", 0, 0),
    };
    for (int axis = 0; axis < AXIS_COUNT && calibration.pixel_size[0] + calibration.slice_spacing > 0;
         axis++) {
        copy_unit(xml_value(pixels, unit_names[axis]), "um", calibration.units[axis]);
        if (axis > 0 && strcmp(calibration.units[axis], calibration.units[AXIS_X]) == 0)
            calibration.units[axis][0] = 0;
    }
    if (calibration.frame_interval > 0)
        copy_unit(xml_value(pixels, "TimeIncrementUnit"), "sec", calibration.time_unit);
    return calibration;
}

/* Only a look for the root's tag, which is enough to choose a parser. */
bool ome_describes(const char *description) {
    for (const char *name = description; (name = strstr(name, "OME")); name++)
        if (name > description && is_one_of(name[-1], "<:") && is_one_of(name[3], " \t\r\n>"))
            return memchr(description, '<', (size_t)(name - description));
    return false;
}

static bool read_axes(const XmlElement *pixels, int samples, int pages, Stack *stack) {
    const char *order = xml_value(pixels, "DimensionOrder");
    if (strncmp(order, "XY", 2) != 0)
        return false;
    double product = 1;
    for (int i = 0; i < STACK_AXIS_COUNT; i++) {
        const char *letter = memchr(axis_letters, order[2 + i], sizeof axis_letters);
        if (!letter || stack->lengths[letter - axis_letters])
            return false;
        double length = number(pixels, "Size", *letter, 1) / (*letter == 'C' ? samples : 1);
        if (length < 1 || length != floor(length) || length * product > pages)
            return false;
        stack->lengths[letter - axis_letters] = (int)length;
        stack->strides[letter - axis_letters] = (int)product;
        product *= length;
    }
    return product == pages;
}

static bool is_named(const XmlElement *element, const char *names) {
    return element && choice_index(names, span_of(element->node.local)) >= 0;
}

/* The schema's URI changes with each release, so elements go by their local names. */
static bool read_xml(const char *description, XmlReading *reading, Error *error) {
    return xml_read((Blob){(const unsigned char *)description, strlen(description)}, reading, error);
}

enum { MOST_LISTED = 12 };

typedef struct {
    int wanted, count;
    double samples;    /* of a pixel, in the image at hand */
    double first;      /* its least directory so far, or infinity */
    double next;       /* the directory after those of the images so far */
    Range directories; /* the wanted one's */
    char list[MOST_LISTED * 96];
} Listing;

static void end_listed_image(Listing *listing, const XmlElement *pixels) {
    double planes = number(pixels, "Size", 'C', 1) / listing->samples * number(pixels, "Size", 'Z', 1) *
                    number(pixels, "Size", 'T', 1);
    double first = isinf(listing->first) ? listing->next : listing->first;
    listing->next = first + planes;
    if (listing->count == listing->wanted)
        listing->directories = (Range){(int)fmin(first, INT32_MAX), (int)fmin(listing->next, INT32_MAX)};
    size_t length = strlen(listing->list);
    const char *name = pixels->parent ? xml_value(pixels->parent, "Name") : "";
    if (listing->count < MOST_LISTED)
        snprintf(listing->list + length, sizeof listing->list - length, "%s%d: %.40s%s%.7gx%.7g, %.7g pages",
                 length ? "; " : "", listing->count, name, *name ? ", " : "", number(pixels, "Size", 'X', 0),
                 number(pixels, "Size", 'Y', 0), planes);
    listing->count++;
    listing->samples = 1;
    listing->first = INFINITY;
}

static void list_image(void *context, const XmlElement *element, Error *error) {
    (void)error;
    Listing *listing = context;
    if (is_named(element, "Channel"))
        listing->samples = fmax(number(element, "SamplesPerPixel", 0, 1), 1);
    else if (is_named(element, "TiffData"))
        listing->first = fmin(listing->first, number(element, "IFD", 0, 0));
    else if (is_named(element, "Pixels"))
        end_listed_image(listing, element);
}

bool ome_pick_series(const char *description, Reader *reader, int *series, Range *directories, Error *error) {
    const char *name = reader->input.name;
    Listing listing = {reader->options.series, .samples = 1, .first = INFINITY};
    if (!read_xml(description, &(XmlReading){name, list_image, &listing}, error))
        return false;
    if (listing.count <= 1)
        return true;
    if (!reader->options.picks_series)
        return fail(error, "%s: this OME-TIFF holds %d images; choose one with --series N (%s%s)", name,
                    listing.count, listing.list, listing.count > MOST_LISTED ? "; ..." : "");
    *directories = listing.directories;
    return (*series = reader_pick_series(reader, listing.count, error)) >= 0;
}

typedef struct {
    Reader *reader;
    int series, first_directory;
    Shape shape; /* of the first page */
    int pages;
    int images;    /* whose Pixels have ended */
    bool has_axes; /* the wanted one's have been looked at */
    OmeImage image;
    Buffer names;
    bool has_a_name;
    const char *problem; /* the first */
} Ome;

/* A TiffData ends before the Pixels that hold it, so this is called for whichever comes first. */
static void read_pixels(Ome *ome, const XmlElement *pixels) {
    if (ome->has_axes)
        return;
    ome->has_axes = true;
    if (number(pixels, "Size", 'X', 0) != ome->shape.width ||
        number(pixels, "Size", 'Y', 0) != ome->shape.height)
        ome->problem = "describes pages of another size";
    else if (!read_axes(pixels, ome->shape.channels, ome->pages, &ome->image.stack))
        ome->problem = "describes more or fewer planes than it has pages";
    ome->image.stack.calibration = read_calibration(pixels);
}

/* TiffData elements may put any plane in any directory. */
static bool is_in_order(const Ome *ome, const XmlElement *data) {
    double page = ome->first_directory;
    for (int axis = 0; axis < STACK_AXIS_COUNT; axis++)
        page += number(data, "First", axis_letters[axis], 0) * ome->image.stack.strides[axis];
    return page == number(data, "IFD", 0, 0);
}

/* A TiffData's UUID names the file that has the plane, and the root's names this one. */
static bool names_another_file(const XmlElement *uuid) {
    const XmlElement *root = uuid;
    while (root->parent)
        root = root->parent;
    const char *own = xml_value(root, "UUID");
    return *own && !span_is(span_trimmed(span_of(uuid->node.value)), own);
}

static void add_name(Ome *ome, const XmlElement *channel, Error *error) {
    const char *text = xml_value(channel, "Name"),
               *name = arena_text(&ome->reader->arena, text, strlen(text));
    ome->has_a_name |= *text != 0;
    if (!name)
        fail_memory(error);
    buffer_append(&ome->names, &name, sizeof name, error);
}

static void note_extras(OmeImage *image, const XmlElement *element) {
    image->says_more |= !is_named(element, "OME|Image|Pixels|Channel|TiffData|UUID|LightPath");
    if (is_named(element, "Image"))
        image->has_other_attributes |= element->attribute_count > 1;
    if (is_named(element, "Channel"))
        image->has_other_attributes |=
            element->attribute_count > 2 + (xml_attribute(element, "Name") != NULL);
}

static void visit(void *context, const XmlElement *element, Error *error) {
    Ome *ome = context;
    note_extras(&ome->image, element);
    if (ome->images != ome->series) {
        ome->images += is_named(element, "Pixels");
    } else if (is_named(element, "Pixels")) {
        read_pixels(ome, element);
        ome->images++;
    } else if (is_named(element, "Channel")) {
        add_name(ome, element, error);
    } else if (is_named(element, "UUID") && names_another_file(element) && !ome->problem) {
        ome->problem = "keeps planes in other files";
    } else if (is_named(element, "TiffData") && element->parent) {
        const char *earlier = ome->problem;
        read_pixels(ome, element->parent);
        if (!ome->problem && !is_in_order(ome, element))
            ome->problem = "stores its planes out of order";
        ome->problem = earlier ? earlier : ome->problem;
    }
}

static bool keep_names(Ome *ome, Error *error) {
    if (!ome->has_a_name)
        return true;
    void *names = arena_alloc(&ome->reader->arena, ome->names.size, 1);
    if (!names)
        return fail_memory(error);
    ome->image.channel_names = memcpy(names, ome->names.data, ome->names.size);
    ome->image.named_channels = (int)(ome->names.size / sizeof(char *));
    return true;
}

bool ome_parse(const char *description, Reader *reader, int series, int first_directory, Shape shape,
               int pages, OmeImage *image, Error *error) {
    const char *name = reader->input.name;
    Ome ome = {reader, series, first_directory, shape, pages};
    XmlReading reading = {name, visit, &ome};
    *image = (OmeImage){.says_more = true};
    bool is_read = read_xml(description, &reading, error) && keep_names(&ome, error);
    free(ome.names.data);
    if (!is_read)
        return false;
    /* A flaw after the one image that accounts for every page, as in an annotation, changes nothing. */
    if (ome.images == 0)
        ome.problem = reading.is_well_formed ? "keeps its description in another file" : "has malformed XML";
    if (!ome.problem) {
        *image = ome.image;
        image->stack.pages = pages;
    }
    return !ome.problem || (pages == 1 && reader->series_count <= 1) ||
           fail(error,
                "%s: this OME-TIFF %s, so its axes would be misread; save it as one ImageJ hyperstack, or "
                "remove the description with `tiffset -u 270` to filter plain pages",
                name, ome.problem);
}
