/* What an image is, apart from its pixels. */
#pragma once

#include "base/geometry.h"
#include "base/palette.h"
#include "base/shape.h"
#include "base/values.h"

/* COLOUR_BANDS: channels with no colour meaning, such as a filter bank's. */
typedef enum { COLOUR_GRAY, COLOUR_RGB, COLOUR_CMYK, COLOUR_BANDS } Colour;

/* What the channels show. */
typedef struct {
    Colour model;
    bool has_alpha;         /* the last channel; straight, and opaque at white */
    double gamma;           /* samples are light to this power; 0 for the sRGB curve */
    bool is_srgb;           /* whatever the metadata says */
    bool erases_hidden;     /* the colour under clear pixels is to be written as 0 */
    const Palette *palette; /* or NULL */
    PaletteUse palette_use;
} Colouring;

/* How pages play as frames. */
typedef struct {
    const int *delays; /* in milliseconds, one for each of `count` pages */
    int count;         /* 0 for pages that are no animation */
    int plays;         /* 0 is for ever */
} Animation;

/* What an image still has of the file that it came from. */
typedef struct {
    const struct Metadata *metadata; /* once the file is read into a graph */
    const int *channels;             /* the file's channel behind each; NULL if they are in their places */
    /* A microscope's names for its channels, in UTF-8 and never NULL. They hold only while it has that many.
     */
    const char *const *channel_names;
    int named_channels;
    Animation animation;
    bool is_collage; /* it shows several pictures, so no one's captions or camera apply */
} Provenance;

typedef struct {
    Values values;
    Colouring colour;
    Geometry geometry;
    Provenance source;
} Traits;

typedef struct {
    Shape shape;
    Traits traits;
} ImageInfo;

/* One upright page with its type's own white. Readers start from this. */
ImageInfo image_info(int width, int height, int channels, SampleType type, Colour colour, bool has_alpha);
/* For a reader: the floats that `info` describes will come as the parts of `wide` samples instead. Does
 * nothing if that makes too many channels. */
void image_keep_wide(ImageInfo *info, WideType wide);
/* Its channels as the file has them, each wide sample counted once. */
int image_stored_channels(const ImageInfo *info);
/* Those of a pixel and those of a hyperstack together. */
int image_all_channels(const ImageInfo *info);
const char *image_channel_name(const ImageInfo *info, int channel); /* "" if it has none */
/* Whether its pixels lie exactly on those of the input. */
bool image_is_unmoved(const ImageInfo *info);

/* For channels that a user put together: one is gray, three are RGB, and other counts are plain bands. */
Colour colour_of_count(int colours);
/* For a stage that makes new channels, which no palette or band name of the input describes. */
void traits_recolour(Traits *traits, Colour model, bool has_alpha);
/* For a stage whose samples, of `type`, owe nothing to the input's scale or colours. */
void traits_renew(Traits *traits, SampleType type, Colour model);
/* For a stage that brings in a constant, such as a margin's. */
void traits_admit(Traits *traits, double value);

/* Rows of 8-bit samples. With several planes, they have the slack that simd/level.h promises. */
typedef struct {
    uint8_t *first;
    size_t row_stride;
    size_t plane_stride; /* 0 for one channel, or for interleaved ones */
} Planes;
