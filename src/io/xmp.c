#include "io/metadata.h"

#include <stdio.h>
#include <string.h>

#include "base/sizes.h"

/* Under the prefixes that their specifications give them. */
static const char *const dropped_properties[] = {
    /* Pictures of the image as it was. */
    "xmp:Thumbnails",
    "xap:Thumbnails",
    "xmpGImg:image",
    "xapGImg:image",
    "GImage:Data",
    "GDepth:Data",
    "GDepth:Confidence",
    /* Pointers to such pictures elsewhere in the old file. */
    "xmpNote:HasExtendedXMP",
    "Container:Directory",
    "hdrgm:Version",
    "GCamera:MotionPhoto",
    "GCamera:MicroVideo",
    /* What the new file says for itself. */
    "tiff:Orientation",
    "tiff:ImageWidth",
    "tiff:ImageLength",
    "tiff:XResolution",
    "tiff:YResolution",
    "tiff:ResolutionUnit",
    "exif:PixelXDimension",
    "exif:PixelYDimension",
};

#define SPACES " \t\r\n"

static bool is_one_of(char letter, const char *letters) {
    return letter && strchr(letters, letter);
}

/* These two start just after a property's name, and return where the property ends, or NULL if the name
 * turns out to be something else. One that is never closed runs to the packet's end. */

static const char *attribute_end(const char *at, const char *end) {
    at += strspn(at, SPACES);
    if (*at != '=')
        return NULL;
    at += 1 + strspn(at + 1, SPACES);
    if (!is_one_of(*at, "\"'"))
        return NULL;
    const char *quote = memchr(at + 1, *at, (size_t)(end - at - 1));
    return quote ? quote + 1 : end;
}

static const char *after_tag(const char *at, const char *end) {
    const char *bracket = at ? memchr(at, '>', (size_t)(end - at)) : NULL;
    return bracket ? bracket + 1 : end;
}

static const char *element_end(const char *at, const char *end, const char *name) {
    if (!is_one_of(*at, SPACES "/>"))
        return NULL;
    at = after_tag(at, end);
    if (at[-2] == '/')
        return at;
    char closing[64];
    int length = snprintf(closing, sizeof closing, "</%s", name);
    return after_tag(memmem(at, (size_t)(end - at), closing, (size_t)length), end);
}

/* `text` is followed by a NUL, before and after. Returns its new size. */
static size_t drop_property(char *text, size_t size, const char *name) {
    const char *end = text + size, *unmoved = text, *at = text;
    size_t length = strlen(name), kept = 0;
    while ((at = memmem(at, (size_t)(end - at), name, length))) {
        const char *start = at - (at > unmoved), *stop = NULL;
        at += length;
        if (*start == '<')
            stop = element_end(at, end, name);
        else if (is_one_of(*start, SPACES))
            stop = attribute_end(at, end);
        if (!stop)
            continue;
        memmove(text + kept, unmoved, (size_t)(start - unmoved));
        kept += (size_t)(start - unmoved);
        unmoved = at = stop;
    }
    memmove(text + kept, unmoved, (size_t)(end - unmoved) + 1);
    return kept + (size_t)(end - unmoved);
}

bool xmp_carry(Blob from, Blob *to, Arena *arena, Error *error) {
    /* Some programs end the packet with a NUL, which PNG's text may not hold. */
    while (from.size > 0 && from.data[from.size - 1] == '\0')
        from.size--;
    *to = from;
    if (from.size == 0)
        return true;
    if (!blob_copy(to, from, arena, error))
        return false;
    for (size_t i = 0; i < COUNT_OF(dropped_properties); i++)
        to->size = drop_property((char *)to->data, to->size, dropped_properties[i]);
    return true;
}
