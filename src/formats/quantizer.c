/* Visible pixels are counted in a histogram of cells, which grow coarser whenever they run out. The cells are
 * split into groups by Heckbert's median cut, in the variant that cuts at the mean, and Lloyd's k-means then
 * refines the groups.
 *
 * Both ends of alpha are kept. Clear pixels stay out of the histogram, and share one entry after the others.
 * No cell mixes opaque pixels with others, a group with an opaque cell gets an opaque entry, and an opaque
 * pixel is only ever matched with such entries. */
#include "formats/quantizer.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

#include "base/sizes.h"

enum { SLOT_BITS = 16, SLOTS = 1 << SLOT_BITS, MOST_CELLS = SLOTS / 2, REFINEMENTS = 10 };
enum { ALPHA = 3, OPAQUE = UINT8_MAX, HALF_OPAQUE = 128 };

/* The pixels that agree but for their low bits. */
typedef struct {
    Rgba key;
    int group;
    double count, sums[4];
} Cell;

typedef struct {
    float colour[4];
    float brightness; /* the sum of red, green and blue */
    int index;
} Entry;

struct Quantizer {
    ColourTable distinct; /* all pixels, with their hidden colours, until it overflows */
    bool has_overflowed, is_exact, has_clear;
    int shift, cell_count; /* the first grows whenever the cells run out */
    Cell cells[MOST_CELLS];
    int slots[SLOTS]; /* a cell's index plus 1 */
    int group_count;  /* also the index of the clear entry */
    float colours[MOST_COLOURS][4];
    Entry sorted[MOST_COLOURS]; /* the groups' colours, by brightness */
    struct {
        Rgba pixel;
        int index; /* plus 1 */
    } known[SLOTS];
};

_Static_assert(sizeof(Quantizer) <= QUANTIZER_MEMORY, "QUANTIZER_MEMORY is too small");

Quantizer *quantizer_new(void) {
    return calloc(1, sizeof(Quantizer));
}

/* Opaque alpha keeps its low bits, which sets it apart from every other. */
static Rgba coarsened(Rgba key, int shift) {
    const Rgba alpha_alone = {{[ALPHA] = UINT8_MAX}};
    uint32_t kept = (uint8_t)(UINT8_MAX << shift) * 0x01010101U;
    if (rgba_alpha(key) == OPAQUE)
        kept |= rgba_bits(alpha_alone);
    /* All channels at once, since a load that follows stores of single bytes has to wait for them. */
    uint32_t bits = rgba_bits(key) & kept;
    memcpy(&key, &bits, sizeof key);
    return key;
}

/* It is added, empty, if there is none yet. */
static inline Cell *cell_of(Quantizer *quantizer, Rgba colour) {
    Rgba key = coarsened(colour, quantizer->shift);
    uint32_t slot = rgba_hash(key, SLOT_BITS);
    while (quantizer->slots[slot] && !rgba_equal(quantizer->cells[quantizer->slots[slot] - 1].key, key))
        slot = (slot + 1) % SLOTS;
    if (!quantizer->slots[slot]) {
        quantizer->cells[quantizer->cell_count++] = (Cell){key};
        quantizer->slots[slot] = quantizer->cell_count;
    }
    return &quantizer->cells[quantizer->slots[slot] - 1];
}

static void coarsen_cells(Quantizer *quantizer) {
    int count = quantizer->cell_count;
    quantizer->shift++;
    quantizer->cell_count = 0;
    memset(quantizer->slots, 0, sizeof quantizer->slots);
    for (int i = 0; i < count; i++) {
        Cell finer = quantizer->cells[i], *cell = cell_of(quantizer, finer.key);
        cell->count += finer.count;
        for (int c = 0; c < 4; c++)
            cell->sums[c] += finer.sums[c];
    }
}

void quantizer_add(Quantizer *quantizer, const Rgba *pixels, size_t count) {
    for (size_t i = 0, end; i < count; i = end) {
        for (end = i + 1; end < count && rgba_equal(pixels[end], pixels[i]);)
            end++;
        if (!quantizer->has_overflowed)
            quantizer->has_overflowed = !colour_table_add(&quantizer->distinct, pixels[i]);
        if (rgba_alpha(pixels[i]) == 0) {
            quantizer->has_clear = true;
            continue;
        }
        Rgba pixel = pixels[i];
        Cell *cell = cell_of(quantizer, pixel);
        cell->count += (double)(end - i);
        for (int c = 0; c < 4; c++)
            cell->sums[c] += (double)(end - i) * pixel.channels[c];
        while (quantizer->cell_count == MOST_CELLS)
            coarsen_cells(quantizer);
    }
}

static float brightness_of(const float colour[4]) {
    return colour[0] + colour[1] + colour[2];
}

typedef struct {
    const Entry *entry;
    float distance; /* squared */
} Match;

/* Tries the entries from `first` on, in the direction of `step`. By the Cauchy-Schwarz inequality, a squared
 * distance is at least a third of the squared difference in brightness, which ends the search early. */
static void search(const Quantizer *quantizer, const float colour[4], int first, int step, Match *best) {
    float brightness = brightness_of(colour);
    for (int i = first; i >= 0 && i < quantizer->group_count; i += step) {
        const Entry *entry = &quantizer->sorted[i];
        float gap = entry->brightness - brightness, distance = 0;
        if (gap * gap > 3 * best->distance)
            return;
        for (int c = 0; c < 4; c++)
            distance += (entry->colour[c] - colour[c]) * (entry->colour[c] - colour[c]);
        /* Of equally near entries the first in the palette wins, whatever the order of the search. */
        bool ties = best->entry && distance == best->distance && entry->index < best->entry->index;
        if ((distance < best->distance || ties) && (colour[ALPHA] < OPAQUE || entry->colour[ALPHA] == OPAQUE))
            *best = (Match){entry, distance};
    }
}

/* The index for a visible colour. */
static int nearest(const Quantizer *quantizer, const float colour[4]) {
    int low = 0;
    for (int high = quantizer->group_count; low < high;) {
        int middle = (low + high) / 2;
        if (quantizer->sorted[middle].brightness < brightness_of(colour))
            low = middle + 1;
        else
            high = middle;
    }
    Match best = {NULL, INFINITY};
    search(quantizer, colour, low, 1, &best);
    search(quantizer, colour, low - 1, -1, &best);
    assert(best.entry);
    /* A faint pixel looks more like a clear one than like an opaque one of any colour. */
    if (quantizer->has_clear && colour[ALPHA] < HALF_OPAQUE && best.entry->colour[ALPHA] == OPAQUE)
        return quantizer->group_count;
    return best.entry->index;
}

typedef struct {
    double count, sums[4], squares[4];
    bool is_opaque;
} Group;

static void tally(Group *group, const Cell *cell) {
    group->count += cell->count;
    group->is_opaque |= rgba_alpha(cell->key) == OPAQUE;
    for (int c = 0; c < 4; c++) {
        group->sums[c] += cell->sums[c];
        group->squares[c] += cell->sums[c] * cell->sums[c] / cell->count;
    }
}

/* Cuts the group that varies most along one channel, at its mean. False if none varies. */
static bool cut(Quantizer *quantizer, Group *groups) {
    const double least_spread = 0.25; /* two pixels that are one level apart have twice this */
    int widest = 0, channel = 0, added = quantizer->group_count;
    double most = least_spread;
    for (int i = 0; i < added; i++) {
        for (int c = 0; c < 4; c++) {
            double spread = groups[i].squares[c] - groups[i].sums[c] * groups[i].sums[c] / groups[i].count;
            if (spread > most) {
                most = spread;
                widest = i;
                channel = c;
            }
        }
    }
    if (most == least_spread)
        return false;
    double mean = groups[widest].sums[channel] / groups[widest].count;
    groups[widest] = (Group){0};
    for (Cell *cell = quantizer->cells; cell < quantizer->cells + quantizer->cell_count; cell++) {
        if (cell->group != widest)
            continue;
        cell->group = cell->sums[channel] / cell->count > mean ? added : widest;
        tally(&groups[cell->group], cell);
    }
    quantizer->group_count++;
    return true;
}

static int by_brightness(const void *first, const void *second) {
    const Entry *a = first, *b = second;
    return a->brightness == b->brightness ? a->index - b->index : (int)(a->brightness - b->brightness);
}

/* A group that has lost all its cells keeps its colour. */
static void take_means(Quantizer *quantizer, const Group *groups) {
    for (int i = 0; i < quantizer->group_count; i++) {
        float *colour = quantizer->colours[i];
        for (int c = 0; c < 4 && groups[i].count > 0; c++)
            colour[c] = (float)rint(groups[i].sums[c] / groups[i].count);
        if (groups[i].is_opaque)
            colour[ALPHA] = OPAQUE;
        quantizer->sorted[i] =
            (Entry){{colour[0], colour[1], colour[2], colour[3]}, brightness_of(colour), i};
    }
    qsort(quantizer->sorted, (size_t)quantizer->group_count, sizeof(Entry), by_brightness);
}

static void give_each_cell_a_group(Quantizer *quantizer) {
    Group groups[MOST_COLOURS] = {0};
    quantizer->group_count = quantizer->cell_count;
    for (int i = 0; i < quantizer->cell_count; i++)
        tally(&groups[i], &quantizer->cells[i]);
    take_means(quantizer, groups);
}

static void cluster_cells(Quantizer *quantizer, int most) {
    Group groups[MOST_COLOURS] = {0};
    const Cell *end = quantizer->cells + quantizer->cell_count;
    quantizer->group_count = 1;
    for (const Cell *cell = quantizer->cells; cell < end; cell++)
        tally(groups, cell);
    while (quantizer->group_count < most && cut(quantizer, groups))
        continue;
    take_means(quantizer, groups);
    for (int round = 0; round < REFINEMENTS; round++) {
        memset(groups, 0, sizeof groups);
        for (const Cell *cell = quantizer->cells; cell < end; cell++) {
            float mean[4];
            for (int c = 0; c < 4; c++)
                mean[c] = (float)(cell->sums[c] / cell->count);
            tally(&groups[nearest(quantizer, mean)], cell);
        }
        take_means(quantizer, groups);
    }
}

int quantizer_choose(Quantizer *quantizer, int most, Rgba palette[MOST_COLOURS]) {
    assert(most >= 1 && most <= MOST_COLOURS);
    quantizer->is_exact = !quantizer->has_overflowed && quantizer->distinct.count <= most;
    if (quantizer->is_exact) {
        memcpy(palette, quantizer->distinct.colours, quantizer->distinct.count * sizeof *palette);
        return quantizer->distinct.count;
    }
    int most_visible = int_max(most - quantizer->has_clear, 1);
    if (quantizer->cell_count <= most_visible)
        give_each_cell_a_group(quantizer);
    else
        cluster_cells(quantizer, most_visible);
    int count = quantizer->group_count + quantizer->has_clear;
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 4; c++)
            palette[i].channels[c] = (uint8_t)quantizer->colours[i][c];
    return count;
}

int quantizer_adopt(Quantizer *quantizer, int count, Rgba palette[MOST_COLOURS + 1]) {
    for (int i = 0; i < quantizer->cell_count; i++)
        quantizer->has_clear |= rgba_alpha(quantizer->cells[i].key) < HALF_OPAQUE;
    quantizer->group_count = count;
    for (int i = 0; i < count; i++)
        for (int c = 0; c < 4; c++)
            quantizer->colours[i][c] = palette[i].channels[c];
    take_means(quantizer, (const Group[MOST_COLOURS]){0});
    palette[count] = (Rgba){0};
    return count + quantizer->has_clear;
}

static uint8_t index_of(Quantizer *quantizer, Rgba pixel) {
    if (quantizer->is_exact)
        return (uint8_t)colour_table_find(&quantizer->distinct, pixel);
    if (rgba_alpha(pixel) == 0)
        return (uint8_t)quantizer->group_count;
    uint32_t slot = rgba_hash(pixel, SLOT_BITS);
    const uint8_t *v = pixel.channels;
    if (!quantizer->known[slot].index || !rgba_equal(quantizer->known[slot].pixel, pixel)) {
        quantizer->known[slot].pixel = pixel;
        quantizer->known[slot].index = 1 + nearest(quantizer, (float[]){v[0], v[1], v[2], v[3]});
    }
    return (uint8_t)(quantizer->known[slot].index - 1);
}

/* Maps a pixel with the error that has reached it, and leaves there the error that it passes on. Neither end
 * of alpha takes or gives any, and no colour is passed on from what cannot be seen. */
static uint8_t dither(Quantizer *quantizer, Rgba pixel, float error[4]) {
    float wanted[4];
    uint8_t alpha = rgba_alpha(pixel);
    for (int c = 0; c < ALPHA; c++)
        wanted[c] = fminf(fmaxf((float)pixel.channels[c] + error[c], 0), UINT8_MAX);
    wanted[ALPHA] = alpha;
    if (alpha > 0 && alpha < OPAQUE)
        wanted[ALPHA] = fminf(fmaxf((float)alpha + error[ALPHA], 1), OPAQUE - 1);
    for (int c = 0; c < 4; c++)
        pixel.channels[c] = (uint8_t)(wanted[c] + 0.5F);
    uint8_t index = index_of(quantizer, pixel);
    for (int c = 0; c < 4; c++)
        error[c] =
            c < ALPHA && index == quantizer->group_count ? 0 : wanted[c] - quantizer->colours[index][c];
    return index;
}

void quantizer_map_row(Quantizer *quantizer, uint8_t *indices, const Rgba *pixels, int width,
                       float (*errors)[4]) {
    if (!errors || quantizer->is_exact) {
        for (int x = 0; x < width; x++)
            indices[x] = index_of(quantizer, pixels[x]);
        return;
    }
    /* errors[x + 1] is what the row above left for pixel x, until it gives way to what the row below gets. */
    float right[4] = {0}, below_right[4] = {0};
    for (int x = 0; x < width; x++) {
        float error[4];
        for (int c = 0; c < 4; c++)
            error[c] = errors[x + 1][c] + right[c];
        indices[x] = dither(quantizer, pixels[x], error);
        for (int c = 0; c < 4; c++) {
            float sixteenth = error[c] / 16;
            right[c] = 7 * sixteenth;
            errors[x][c] += 3 * sixteenth;
            errors[x + 1][c] = 5 * sixteenth + below_right[c];
            below_right[c] = sixteenth;
        }
    }
}
