#include "formats/quantizer.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { SLOT_BITS = 16, SLOTS = 1 << SLOT_BITS, MOST_CELLS = SLOTS / 2, REFINEMENTS = 10, ALPHA = 3 };

/* The pixels that agree but for their low bits. */
typedef struct {
    uint32_t key;
    int group;
    double count, sums[4];
} Cell;

struct Quantizer {
    int shift, cell_count, colour_count; /* the first grows whenever the cells run out */
    bool is_exact;
    Cell cells[MOST_CELLS];
    int slots[SLOTS]; /* a cell's index plus 1 */
    float colours[4][MOST_COLOURS];
    struct {
        uint32_t pixel;
        int index; /* plus 1 */
    } known[SLOTS];
};

static uint32_t bits_of(Rgba pixel) {
    uint32_t bits;
    memcpy(&bits, &pixel, sizeof bits);
    return bits;
}

static uint32_t slot_of(uint32_t key) {
    return key * 0x9e3779b1U >> (32 - SLOT_BITS);
}

Quantizer *quantizer_new(void) {
    return calloc(1, sizeof(Quantizer));
}

static void add_cell(Quantizer *quantizer, Cell more) {
    more.key &= (uint8_t)(0xff << quantizer->shift) * 0x01010101U;
    uint32_t slot = slot_of(more.key);
    while (quantizer->slots[slot] && quantizer->cells[quantizer->slots[slot] - 1].key != more.key)
        slot = (slot + 1) % SLOTS;
    if (!quantizer->slots[slot]) {
        quantizer->cells[quantizer->cell_count++] = more;
        quantizer->slots[slot] = quantizer->cell_count;
        return;
    }
    Cell *cell = &quantizer->cells[quantizer->slots[slot] - 1];
    cell->count += more.count;
    for (int c = 0; c < 4; c++)
        cell->sums[c] += more.sums[c];
}

static void rebuild(Quantizer *quantizer) {
    int count = quantizer->cell_count;
    quantizer->cell_count = 0;
    memset(quantizer->slots, 0, sizeof quantizer->slots);
    for (int i = 0; i < count; i++)
        add_cell(quantizer, quantizer->cells[i]);
}

void quantizer_add(Quantizer *quantizer, const Rgba *pixels, size_t count) {
    for (size_t i = 0, end; i < count; i = end) {
        for (end = i + 1; end < count && bits_of(pixels[end]) == bits_of(pixels[i]);)
            end++;
        const uint8_t *v = pixels[i].channels;
        double n = (double)(end - i);
        add_cell(quantizer, (Cell){bits_of(pixels[i]), 0, n, {n * v[0], n * v[1], n * v[2], n * v[3]}});
        while (quantizer->cell_count == MOST_CELLS) {
            quantizer->shift++;
            rebuild(quantizer);
        }
    }
}

static int nearest(const Quantizer *quantizer, const float colour[4]) {
    float distances[MOST_COLOURS];
    for (int i = 0; i < quantizer->colour_count; i++) {
        distances[i] = 0;
        for (int c = 0; c < 4; c++)
            distances[i] += (quantizer->colours[c][i] - colour[c]) * (quantizer->colours[c][i] - colour[c]);
    }
    int best = 0;
    float least = INFINITY;
    for (int i = 0; i < quantizer->colour_count; i++) {
        best = distances[i] < least ? i : best;
        least = distances[i] < least ? distances[i] : least;
    }
    return best;
}

typedef struct {
    double count, sums[4], squares[4];
} Group;

static void tally(Group *group, const Cell *cell) {
    group->count += cell->count;
    for (int c = 0; c < 4; c++) {
        group->sums[c] += cell->sums[c];
        group->squares[c] += cell->sums[c] * cell->sums[c] / cell->count;
    }
}

/* Cuts the group that varies most along one channel, at its mean. False if none varies. */
static bool cut(Quantizer *quantizer, Group *groups) {
    int widest = 0, channel = 0, added = quantizer->colour_count;
    double most = 0.25;
    for (int i = 0; i < 4 * added; i++) {
        const Group *group = &groups[i / 4];
        double spread = group->squares[i % 4] - group->sums[i % 4] * group->sums[i % 4] / group->count;
        if (spread > most) {
            most = spread;
            widest = i / 4;
            channel = i % 4;
        }
    }
    if (most == 0.25)
        return false;
    double mean = groups[widest].sums[channel] / groups[widest].count;
    groups[widest] = (Group){0};
    for (Cell *cell = quantizer->cells; cell < quantizer->cells + quantizer->cell_count; cell++) {
        if (cell->group != widest)
            continue;
        cell->group = cell->sums[channel] / cell->count > mean ? added : widest;
        tally(&groups[cell->group], cell);
    }
    quantizer->colour_count++;
    return true;
}

/* The colour of what is clear does not matter, so all of that is one cell. */
static void forget_hidden_colours(Quantizer *quantizer) {
    for (Cell *cell = quantizer->cells; cell < quantizer->cells + quantizer->cell_count; cell++)
        if (cell->sums[ALPHA] == 0)
            *cell = (Cell){.count = cell->count};
    rebuild(quantizer);
}

static void take_means(Quantizer *quantizer, const Group *groups) {
    for (int i = 0; i < 4 * quantizer->colour_count; i++)
        if (groups[i / 4].count > 0)
            quantizer->colours[i % 4][i / 4] = (float)rint(groups[i / 4].sums[i % 4] / groups[i / 4].count);
}

int quantizer_choose(Quantizer *quantizer, int most, Rgba palette[MOST_COLOURS]) {
    Group groups[MOST_COLOURS] = {0};
    quantizer->is_exact = quantizer->shift == 0 && quantizer->cell_count <= most;
    if (!quantizer->is_exact)
        forget_hidden_colours(quantizer);
    bool fits = quantizer->cell_count <= most;
    for (int i = 0; i < quantizer->cell_count; i++)
        tally(&groups[fits ? i : 0], &quantizer->cells[i]);
    quantizer->colour_count = fits ? quantizer->cell_count : 1;
    while (!fits && quantizer->colour_count < most && cut(quantizer, groups))
        continue;
    take_means(quantizer, groups);
    for (int round = 0; !fits && round < REFINEMENTS; round++) {
        memset(groups, 0, sizeof groups);
        for (const Cell *cell = quantizer->cells; cell < quantizer->cells + quantizer->cell_count; cell++) {
            float mean[4];
            for (int c = 0; c < 4; c++)
                mean[c] = (float)(cell->sums[c] / cell->count);
            tally(&groups[nearest(quantizer, mean)], cell);
        }
        take_means(quantizer, groups);
    }
    for (int i = 0; i < 4 * quantizer->colour_count; i++)
        palette[i / 4].channels[i % 4] = (uint8_t)quantizer->colours[i % 4][i / 4];
    return quantizer->colour_count;
}

static uint8_t index_of(Quantizer *quantizer, Rgba pixel) {
    uint32_t bits = bits_of(pixel), slot = slot_of(bits);
    const uint8_t *v = pixel.channels;
    if (!quantizer->known[slot].index || quantizer->known[slot].pixel != bits) {
        quantizer->known[slot].pixel = bits;
        quantizer->known[slot].index = 1 + nearest(quantizer, (float[]){v[0], v[1], v[2], v[3]});
    }
    return (uint8_t)(quantizer->known[slot].index - 1);
}

void quantizer_map_row(Quantizer *quantizer, uint8_t *indices, const Rgba *pixels, int width,
                       float (*errors)[4]) {
    float right[4] = {0}, below_right[4] = {0};
    for (int x = 0; x < width; x++) {
        Rgba pixel = quantizer->is_exact || pixels[x].channels[ALPHA] ? pixels[x] : (Rgba){{0}};
        bool dithers = errors && !quantizer->is_exact, is_clear = pixel.channels[ALPHA] == 0;
        float wanted[4];
        for (int c = 0; dithers && c < 4; c++) {
            wanted[c] =
                is_clear ? 0
                         : fminf(fmaxf((float)pixel.channels[c] + errors[x + 1][c] + right[c], 0), UINT8_MAX);
            pixel.channels[c] = (uint8_t)(wanted[c] + 0.5F);
        }
        indices[x] = index_of(quantizer, pixel);
        for (int c = 0; dithers && c < 4; c++) {
            float sixteenth = (wanted[c] - quantizer->colours[c][indices[x]]) / 16;
            right[c] = 7 * sixteenth;
            errors[x][c] += 3 * sixteenth;
            errors[x + 1][c] = 5 * sixteenth + below_right[c];
            below_right[c] = sixteenth;
        }
    }
}
