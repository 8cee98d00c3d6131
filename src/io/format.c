#include "io/format.h"

#include <string.h>
#include <strings.h>

static const FormatFacts facts[FORMAT_COUNT] = {
    [FORMAT_PNG] = {"png", "png", .title = "PNG", .holds_alpha = true, .holds_16_bits = true},
    [FORMAT_JPEG] = {"jpeg", "jpg jpeg jpe jfif", .title = "JPEG", .holds_cmyk = true},
    [FORMAT_TIFF] = {"tiff", "tif tiff btf", .title = "TIFF", .holds_alpha = true, .holds_16_bits = true,
                     .holds_pages = true, .holds_real_numbers = true, .holds_cmyk = true},
    [FORMAT_PNM] = {"pnm", "pnm pgm ppm", .title = "PNM", .holds_16_bits = true},
    [FORMAT_CSV] = {"csv", "csv", .title = "CSV", .holds_16_bits = true, .holds_real_numbers = true},
};

const FormatFacts *format_facts(Format format) {
    return &facts[format];
}

/* Every name is an extension too, and people type `-t jpg`. */
bool format_from_name(const char *name, Format *format) {
    size_t length = strlen(name);
    for (Format candidate = 0; candidate < FORMAT_COUNT; candidate++) {
        for (const char *at = facts[candidate].extensions; *at; at += strspn(at, " ")) {
            size_t span = strcspn(at, " ");
            if (span == length && strncasecmp(at, name, length) == 0) {
                *format = candidate;
                return true;
            }
            at += span;
        }
    }
    return false;
}

bool format_from_extension(const char *path, Format *format) {
    const char *dot = strrchr(path, '.');
    return dot && format_from_name(dot + 1, format);
}
