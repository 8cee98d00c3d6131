#include "formats/tiff/gdal.h"

#include <stdio.h>

#include "metadata/xml.h"

#define ITEM_END "</Item>"

/* `value` runs to its quote. */
static bool is(const char *value, const char *word) {
    return strncmp(value, word, strlen(word)) == 0 && strcspn(value, "\"'") == strlen(word);
}

static bool is_calibration(const char *item) {
    const char *role = xml_attribute(item, "role");
    return is(role, "scale") || is(role, "offset") || is(role, "unittype") || is(role, "description");
}

/* GDAL writes a scale of 1 and an offset of 0 for bands that have none. */
static bool says_nothing(const char *item) {
    const char *role = xml_attribute(item, "role"), *content = strchr(item, '>');
    double value = content ? strtod(content + 1, NULL) : 0;
    return (is(role, "scale") && value == 1) || (is(role, "offset") && value == 0);
}

bool gdal_calibrates(const char *xml) {
    for (const char *item = xml; (item = xml_next_element(item, "Item"));)
        if (is_calibration(item) && !says_nothing(item))
            return true;
    return false;
}

static bool is_kept(const char *item, GdalKept kept) {
    if (is_calibration(item))
        return kept.calibration;
    bool is_stale = strncmp(xml_attribute(item, "name"), "STATISTICS_", strlen("STATISTICS_")) == 0 ||
                    is(xml_attribute(item, "domain"), "IMAGE_STRUCTURE") ||
                    is(xml_attribute(item, "domain"), "TILING_SCHEME");
    return kept.notes && !is_stale;
}

static bool add(Buffer *text, const char *from, size_t length, Error *error) {
    return buffer_append(text, from, length, error);
}

/* `item` is where its attributes start, and `end` where the element ends. */
static bool add_item(Buffer *text, const char *item, const char *end, const ImageInfo *info, Error *error) {
    const char *sample = xml_attribute(item, "sample");
    if (!*sample || sample > end)
        return add(text, "<Item", 5, error) && add(text, item, (size_t)(end - item), error) &&
               add(text, "\n", 1, error);
    if (info->traits.fidelity == VALUES_COMPUTED)
        return true;
    char *after;
    long band = strtol(sample, &after, 10);
    for (int channel = 0; channel < info->shape.channels && after < end; channel++) {
        if (band != (info->traits.source_channels ? info->traits.source_channels[channel] : channel))
            continue;
        char number[16];
        size_t digits = (size_t)snprintf(number, sizeof number, "%d", channel);
        if (!add(text, "<Item", 5, error) || !add(text, item, (size_t)(sample - item), error) ||
            !add(text, number, digits, error) || !add(text, after, (size_t)(end - after), error) ||
            !add(text, "\n", 1, error))
            return false;
    }
    return true;
}

bool gdal_describe(const char *xml, const ImageInfo *info, GdalKept kept, Buffer *text, Error *error) {
    static const char opening[] = "<GDALMetadata>\n", closing[] = "</GDALMetadata>\n";
    if (!add(text, opening, strlen(opening), error))
        return false;
    for (const char *item = xml; (item = xml_next_element(item, "Item"));) {
        const char *end = strchr(item, '<');
        if (end && strncmp(end, ITEM_END, strlen(ITEM_END)) == 0 && is_kept(item, kept) &&
            !add_item(text, item, end + strlen(ITEM_END), info, error))
            return false;
    }
    if (text->size > strlen(opening))
        return add(text, closing, sizeof closing, error);
    text->size = 0;
    return true;
}
