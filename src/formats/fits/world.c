#include "formats/fits/world.h"

#include <math.h>

#include "base/box.h"

enum { RANK = IMAGE_AXIS_COUNT };

/* Tables of distortion, and spellings from before the standard. */
#define UNFOLLOWED_CARDS "CPDIS*|CQDIS*|DP#?|DQ#?|D2IM*|PC00*|CD00*"
/* What speaks of the old pixels' places: a detector's parts, its filter's pattern, and the solution of a
 * scanned plate. */
#define PIXEL_CARDS                                                                                          \
    "DATASEC|BIASSEC|TRIMSEC|CCDSEC|DETSEC|AMPSEC|LTV#|LTM#_#|BAYERPAT|XBAYROFF|YBAYROFF|IMAGEW|IMAGEH|AMD*" \
    "|PPO#|CNPIX#|PLTRA?|PLTDEC*"

/* A pixel of the input is `matrix` times a pixel of the result, plus `offset`. */
typedef struct {
    double matrix[RANK][RANK], offset[RANK];
    bool is_diagonal, is_shift;
} PixelMap;

bool world_is_described(const Cards *cards) {
    return cards_have(cards, "CTYPE#?");
}

static double number_for(const Cards *cards, const char *stem, int axis, const char *version,
                         double otherwise) {
    return card_number(cards_find(cards, "%s%d%s", stem, axis + 1, version), otherwise);
}

static double cell_of(const Cards *cards, const char *stem, int row, int column, const char *version,
                      double otherwise) {
    return card_number(cards_find(cards, "%s%d_%d%s", stem, row + 1, column + 1, version), otherwise);
}

void world_read_scales(const Cards *cards, bool is_top_down, ImageInfo *info) {
    for (int axis = 0; axis < RANK; axis++) {
        Span name = card_text(cards_find(cards, "CUNIT%d", axis + 1));
        const Unit *unit = axis == AXIS_T ? time_unit_named(name) : length_unit_named(name);
        double step = number_for(cards, "CDELT", axis, "", 0) * cell_of(cards, "PC", axis, axis, "", 1);
        step = cell_of(cards, "CD", axis, axis, "", step);
        double first = axis == AXIS_Y && !is_top_down ? info->shape.height : 1;
        double origin = number_for(cards, "CRVAL", axis, "", 0) +
                        (first - number_for(cards, "CRPIX", axis, "", 0)) * step;
        /* A spectrum's axis may be in metres too, but is no depth. */
        if (unit && isnormal(step) && isfinite(origin) &&
            (axis == AXIS_X || info->traits.geometry.stored[AXIS_X].unit))
            info->traits.geometry.stored[axis] = (AxisScale){fabs(step), origin, unit};
    }
}

void world_write_scales(Cards *cards, const ImageInfo *info, const int *axes, int rank) {
    ImageBox all = box_of_shape(info->shape);
    for (int i = 0; i < rank && axes[i] != BOX_CHANNELS; i++) {
        AxisScale scale =
            geometry_rising_scale(&info->traits.geometry, (Axis)axes[i], all.along[axes[i]].end);
        if (!scale.unit)
            continue;
        char key[16], name[16];
        snprintf(key, sizeof key, "CUNIT%d", i + 1);
        snprintf(name, sizeof name, "'%-8s'", scale.unit->name);
        cards_add_value(cards, key, name);
        cards_set(cards, axes[i] == AXIS_Y ? info->shape.height : 1, "CRPIX%d", i + 1);
        cards_set(cards, scale.origin, "CRVAL%d", i + 1);
        cards_set(cards, axes[i] == AXIS_Y ? -scale.spacing : scale.spacing, "CDELT%d", i + 1);
    }
}

/* Along each axis, a FITS pixel is `first` plus `sign` times the image's index. */
static PixelMap pixel_map(bool is_top_down, const ImageInfo *info) {
    const Placement *placement = &info->traits.geometry.placement;
    double indices[RANK][RANK + 1], sign[RANK] = {1, is_top_down ? 1 : -1, 1, 1};
    double old_first[RANK] = {1, is_top_down ? 1 : placement->stored_size[AXIS_Y], 1, 1};
    double new_first[RANK] = {1, is_top_down ? 1 : info->shape.height, 1, 1};
    placement_index_map(placement, indices);
    PixelMap map = {.is_diagonal = true, .is_shift = true};
    for (int row = 0; row < RANK; row++) {
        map.offset[row] = old_first[row] + sign[row] * indices[row][RANK];
        for (int column = 0; column < RANK; column++) {
            double cell = map.matrix[row][column] = sign[row] * indices[row][column] * sign[column];
            map.offset[row] -= cell * new_first[column];
            map.is_diagonal &= row == column || cell == 0;
            map.is_shift &= cell == (row == column);
        }
    }
    return map;
}

/* Only x and y mix. */
static void move_reference(Cards *cards, const PixelMap *map, int rank, const char *version) {
    const double(*m)[RANK] = map->matrix;
    double old[RANK], next[RANK];
    for (int axis = 0; axis < RANK; axis++) {
        old[axis] = number_for(cards, "CRPIX", axis, version, 0) - map->offset[axis];
        next[axis] = old[axis] / m[axis][axis];
    }
    double determinant = m[0][0] * m[1][1] - m[0][1] * m[1][0];
    next[0] = (old[0] * m[1][1] - old[1] * m[0][1]) / determinant;
    next[1] = (old[1] * m[0][0] - old[0] * m[1][0]) / determinant;
    for (int axis = 0; axis < rank; axis++)
        if (isfinite(next[axis]) && next[axis] != number_for(cards, "CRPIX", axis, version, 0))
            cards_set(cards, next[axis], "CRPIX%d%s", axis + 1, version);
}

/* `usual` is what an absent card on the diagonal stands for. */
static void multiply(Cards *cards, const char *stem, double usual, const PixelMap *map, int rank,
                     const char *version) {
    for (int row = 0; row < rank; row++) {
        double old[RANK];
        for (int k = 0; k < rank; k++)
            old[k] = cell_of(cards, stem, row, k, version, k == row ? usual : 0);
        for (int column = 0; column < rank; column++) {
            double cell = 0;
            for (int k = 0; k < rank; k++)
                cell += old[k] * map->matrix[k][column];
            if (cell != old[column] && isfinite(cell))
                cards_set(cards, cell, "%s%d_%d%s", stem, row + 1, column + 1, version);
        }
    }
}

/* An angle cannot say every map, so it becomes the matrix that it stands for. */
static void replace_angle(Cards *cards) {
    double angle = number_for(cards, "CROTA", AXIS_Y, "", 0) * M_PI / 180;
    double ratio = number_for(cards, "CDELT", AXIS_Y, "", 1) / number_for(cards, "CDELT", AXIS_X, "", 1);
    if (angle != 0 && isnormal(ratio) && !cards_have(cards, "PC#_#|CD#_#")) {
        cards_set(cards, cos(angle), "PC1_1");
        cards_set(cards, -sin(angle) * ratio, "PC1_2");
        cards_set(cards, sin(angle) / ratio, "PC2_1");
        cards_set(cards, cos(angle), "PC2_2");
    }
    cards_remove(cards, "CROTA#", true);
}

static bool has_cards(const Cards *cards, const char *stem, const char *version) {
    char pattern[16];
    snprintf(pattern, sizeof pattern, "%s%s", stem, version);
    return cards_have(cards, pattern);
}

/* Simple programs read only CDELT, so that takes the change where it can. */
static void turn_axes(Cards *cards, const PixelMap *map, int rank, const char *version) {
    bool has_cd = has_cards(cards, "CD#_#", version), has_pc = has_cards(cards, "PC#_#", version);
    if (has_cd)
        multiply(cards, "CD", 0, map, rank, version);
    if (has_pc || (!has_cd && !map->is_diagonal)) {
        multiply(cards, "PC", 1, map, rank, version);
        return;
    }
    for (int axis = 0; axis < rank && map->is_diagonal; axis++) {
        double step = number_for(cards, "CDELT", axis, version, has_cd ? NAN : 1) * map->matrix[axis][axis];
        if (map->matrix[axis][axis] != 1 && isfinite(step))
            cards_set(cards, step, "CDELT%d%s", axis + 1, version);
    }
}

/* SIP's polynomials are of the offsets from the reference pixel, and give offsets too. */
static void scale_polynomials(Cards *cards, const PixelMap *map) {
    for (size_t i = 0; i < card_count(cards); i++) {
        char *card = card_at(cards, i);
        if (!card_matches(card, "A_#_#|B_#_#|AP_#_#|BP_#_#"))
            continue;
        Span powers = card_key(card);
        int axis = *card == 'B';
        powers.at += card[1] == 'P' ? 3 : 2;
        double p = 0, q = 0;
        take_number(&powers, '.', &p);
        take(&powers, "_");
        take_number(&powers, '.', &q);
        double scaled = card_number(card, 0) * pow(map->matrix[0][0], p) * pow(map->matrix[1][1], q) /
                        map->matrix[axis][axis];
        if (isfinite(scaled))
            card_set_number(card, scaled);
    }
}

/* How many axes one description has, or 0 if there is none of that letter. */
static int described_rank(const Cards *cards, const char *version) {
    for (int rank = RANK; rank > 0; rank--)
        if (cards_find(cards, "CTYPE%d%s", rank, version) || cards_find(cards, "CRPIX%d%s", rank, version) ||
            cards_find(cards, "CRVAL%d%s", rank, version))
            return int_max(rank, 2);
    return 0;
}

bool world_follow(Cards *cards, bool is_top_down, const ImageInfo *info) {
    PixelMap map = pixel_map(is_top_down, info);
    const Placement *placement = &info->traits.geometry.placement;
    bool is_moved = !image_is_unmoved(info);
    if (is_moved)
        cards_remove(cards, PIXEL_CARDS, true);
    if (placement_is_scattered(placement) || (is_moved && cards_have(cards, UNFOLLOWED_CARDS)) ||
        (!map.is_diagonal && cards_have(cards, "A_ORDER"))) {
        bool had_none = !world_is_described(cards);
        cards_remove(cards, WORLD_CARDS "|" UNFOLLOWED_CARDS, true);
        return had_none;
    }
    if (!map.is_shift) {
        replace_angle(cards);
        scale_polynomials(cards, &map);
    }
    /* Beside the main description there may be one for each letter. */
    for (int letter = 'A' - 1; letter <= 'Z'; letter++) {
        const char version[] = {(char)(letter < 'A' ? 0 : letter), 0};
        int rank = described_rank(cards, version);
        move_reference(cards, &map, rank, version);
        if (rank > 0 && !map.is_shift)
            turn_axes(cards, &map, rank, version);
    }
    return true;
}
