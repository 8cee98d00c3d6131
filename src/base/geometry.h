/* Where an image's samples lie. A reader describes the file's axes, and stages only record how they moved the
 * image on those. Spacing, origin, resolution and georeference all follow from that one map. */
#pragma once

#include "base/shape.h"
#include "base/units.h"

/* Sample i along an axis has its centre at origin + i * spacing. */
typedef struct {
    double spacing; /* 0 if the file gives none */
    double origin;
    const Unit *unit; /* NULL if the file gives none */
} AxisScale;

/* Where an image lies on the samples stored in the input. */
typedef struct {
    /* The corner (x, y) of a pixel is at origin + x * across + y * down; each is an (x, y) pair. */
    double origin[2], across[2], down[2];
    /* The factor on samples per unit of length or time, along this image's own axes. */
    double density[IMAGE_AXIS_COUNT];
    /* The edge i between two slices, or two time points, is the stored edge start + i * step. */
    struct {
        double start, step;
    } z, t;
    bool is_lost;       /* no such map of x and y holds any longer */
    int stored_size[2]; /* the input's width and height */
    /* For pages that were cut from one picture: what each adds to `origin`. Otherwise NULL. */
    const double (*page_offsets)[2];
} Placement;

/* Where the stored pixels lie on a map. */
typedef struct {
    bool exists;
    double matrix[2][3]; /* takes the corner (x, y, 1) of a stored pixel to the map's coordinates */
    int system;          /* the EPSG code of those coordinates, or 0 */
} Georeference;

/* How far pages belong together. `pages=` and the filters on objects take their defaults from it. */
typedef enum {
    PAGES_LOOSE,
    PAGES_STACKED, /* the file calls them a stack */
    PAGES_JOINED,  /* a 3-D stage made the image, or one of its operands */
} Cohesion;

typedef struct {
    AxisScale stored[IMAGE_AXIS_COUNT]; /* the input's axes, before orientation */
    bool has_given_spacing;             /* `stored` is the user's, and overrides the file's resolution */
    Georeference georeference;
    Placement placement;
    Cohesion cohesion;
    int orientation; /* EXIF's 1..8, still to be applied: 1 once the image is upright */
} Geometry;

/* Of an upright image that nothing has moved yet. */
Geometry geometry_new(int width, int height);

static inline bool orientation_transposes(int orientation) {
    return orientation >= 5;
}

/* Along one of the four axes of the image as it is now. */
AxisScale geometry_scale(const Geometry *geometry, Axis axis);
/* The spacing along x, y or z in `unit`; 0 if the axis has no spacing, or that has no unit. */
double geometry_spacing_in(const Geometry *geometry, Axis axis, const Unit *unit);
/* For a file that gives each axis a rising scale: an axis that was reversed keeps the ground that it covers,
 * and one without a spacing counts the input's samples. */
AxisScale geometry_rising_scale(const Geometry *geometry, Axis axis, int length);
/* The index of a sample among the stored ones is `map` times (x, y, z, t, 1). */
void placement_index_map(const Placement *placement, double map[IMAGE_AXIS_COUNT][IMAGE_AXIS_COUNT + 1]);
void geometry_join_pages(Geometry *geometry, Cohesion least);
/* For a stage that rearranges pixels so that no one map holds, and leaves plain pages. */
void geometry_scatter(Geometry *geometry);
/* Whether two images of `shape`'s size that both have a georeference cover different ground. */
bool geometry_maps_disagree(const Geometry *a, const Geometry *b, Shape shape);

/* The new image's sample edge i is at offset + i * step along `axis`, of the four, of the old one. */
void placement_move(Placement *placement, Axis axis, double offset, double step);
/* The corner (x, y) of the new image is at `map` times (x, y, 1) in the old one. */
void placement_transform(Placement *placement, const double map[2][3]);
void placement_transpose(Placement *placement);
/* The placement of one page alone. */
Placement placement_of_page(const Placement *placement, int page);
/* Where a point of this image lies among the stored pixels, and the reverse. */
void placement_trace(const Placement *placement, const double point[2], double stored[2]);
void placement_find(const Placement *placement, const double stored[2], double point[2]);
/* Whether no one map holds for all its pages. */
static inline bool placement_is_scattered(const Placement *placement) {
    return placement->is_lost || placement->page_offsets;
}

bool placement_is_transposed(const Placement *placement);
