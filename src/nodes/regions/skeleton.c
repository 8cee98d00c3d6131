/* Thinning by Guo and Hall's algorithm A1 (1989), on 64 pixels at once. Passes of two kinds alternate until
 * nothing changes, and each looks only at words near the last changes, so the work is linear in the pixels.
 * Strips run the first passes side by side, which finishes all but the thick parts. */
#include <string.h>

#include "base/bytes.h"
#include "nodes/ledger.h"
#include "nodes/pointwise.h"
#include "nodes/regions/regions.h"
#include "simd/regions.h"

enum {
    FIRST_PASSES = 16,
    STRIP_ROWS = 256
}; /* the first is even, so that the two kinds of pass still alternate */

/* A mask as bits, with a blank row above and below it and a blank word between its rows. */
typedef struct {
    size_t pitch, count; /* in words */
    uint64_t *words;
    uint64_t *doomed; /* for each of `queue`, the bits that a pass removes */
    uint32_t *queue;  /* the words that a pass looks at */
    uint32_t *next_queue;
    uint8_t *passes_left; /* for which a word stays in the queue */
} Bits;

enum { BYTES_A_WORD = 2 * sizeof(uint64_t) + 2 * sizeof(uint32_t) + 1 };

static size_t pitch_of(int width) {
    return (size_t)ceil_div(width, WORD_BITS) + 1;
}

static size_t word_count(int width, int height) {
    return pitch_of(width) * ((size_t)height + 2) + 1;
}

static Bits bits_in(void *memory, int width, int height) {
    Bits bits = {pitch_of(width), word_count(width, height), memory};
    bits.doomed = bits.words + bits.count;
    bits.queue = (uint32_t *)(bits.doomed + bits.count);
    bits.next_queue = bits.queue + bits.count;
    bits.passes_left = (uint8_t *)(bits.next_queue + bits.count);
    return bits;
}

static uint64_t *row_of(const Bits *bits, int y) {
    return bits->words + ((size_t)y + 1) * bits->pitch + 1;
}

/* The leftmost pixel is a word's top bit. */
static uint64_t to_the_left(const uint64_t *word) {
    return word[0] >> 1 | word[-1] << (WORD_BITS - 1);
}

static uint64_t to_the_right(const uint64_t *word) {
    return word[0] << 1 | word[1] >> (WORD_BITS - 1);
}

static uint64_t at_least_two(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
    return (a & b) | (c & d) | ((a | b) & (c | d));
}

/* A pixel goes if its neighbours are one group, it is neither the end of a line nor nearly enclosed, and it
 * lies on the side that this pass wears away. */
static uint64_t removable(const uint64_t *word, size_t pitch, bool is_second) {
    uint64_t n = word[-(ptrdiff_t)pitch], s = word[pitch], w = to_the_left(word), e = to_the_right(word);
    uint64_t nw = to_the_left(word - pitch), ne = to_the_right(word - pitch);
    uint64_t sw = to_the_left(word + pitch), se = to_the_right(word + pitch);
    uint64_t starts[] = {~n & (ne | e), ~e & (se | s), ~s & (sw | w), ~w & (nw | n)};
    uint64_t is_one_group = (starts[0] | starts[1] | starts[2] | starts[3]) &
                            ~at_least_two(starts[0], starts[1], starts[2], starts[3]);
    uint64_t is_no_end =
        at_least_two(nw | n, ne | e, se | s, sw | w) & at_least_two(n | ne, e | se, s | sw, w | nw);
    uint64_t is_enclosed =
        (nw | n) & (ne | e) & (se | s) & (sw | w) & (n | ne) & (e | se) & (s | sw) & (w | nw);
    uint64_t is_sheltered = is_second ? (s | sw | ~nw) & w : (n | ne | ~se) & e;
    return *word & is_one_group & is_no_end & ~is_enclosed & ~is_sheltered;
}

/* A word that has come through a pass of each kind unchanged will do so again, until a neighbour changes. */
static size_t wake_neighbours(const Bits *bits, uint32_t index, size_t queued) {
    for (size_t row = index - bits->pitch; row <= index + bits->pitch; row += bits->pitch) {
        for (size_t near = row - 1; near <= row + 1; near++) {
            if (!bits->words[near])
                continue;
            if (bits->passes_left[near] == 0)
                bits->next_queue[queued++] = (uint32_t)near;
            bits->passes_left[near] = 2;
        }
    }
    return queued;
}

static void thin(Bits bits, int most_passes) {
    size_t count = 0;
    for (size_t i = 0; i < bits.count; i++) {
        bits.passes_left[i] = bits.words[i] ? 2 : 0;
        if (bits.words[i])
            bits.queue[count++] = (uint32_t)i;
    }
    for (int pass = 0; count > 0 && pass < most_passes; pass++) {
        size_t queued = 0;
        for (size_t i = 0; i < count; i++) {
            bits.doomed[i] = removable(bits.words + bits.queue[i], bits.pitch, pass % 2);
            if (--bits.passes_left[bits.queue[i]] > 0)
                bits.next_queue[queued++] = bits.queue[i];
        }
        for (size_t i = 0; i < count; i++) {
            bits.words[bits.queue[i]] &= ~bits.doomed[i];
            if (bits.doomed[i])
                queued = wake_neighbours(&bits, bits.queue[i], queued);
        }
        uint32_t *done = bits.queue;
        bits.queue = bits.next_queue;
        bits.next_queue = done;
        count = queued;
    }
}

static size_t strip_scratch(const Node *node, int width, int height) {
    (void)node;
    return word_count(width, height + 2 * FIRST_PASSES) * BYTES_A_WORD;
}

static Bits page_bits(const Node *node, const Tile *in) {
    const Shape *shape = node->params;
    return bits_in(ledger_memory(in), shape->width, shape->height);
}

/* A pass reaches one row further than the last, so a margin of as many rows makes the strip's own exact. */
static void compute_first_passes(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    const Tile *mask = &in[LEDGER_INPUTS];
    Bits strip = bits_in(scratch, mask->width, mask->height), page = page_bits(node, in);
    memset(strip.words, 0, strip.count * sizeof *strip.words);
    for (int y = 0; y < mask->height; y++) {
        uint64_t *row = row_of(&strip, y);
        pack_bits((unsigned char *)row, mask->rows[y], (size_t)mask->width);
        for (size_t i = 0; i < strip.pitch - 1; i++)
            row[i] = load_be64((const unsigned char *)&row[i]);
    }
    thin(strip, FIRST_PASSES);
    memcpy(row_of(&page, out->y), row_of(&strip, FIRST_PASSES),
           out->height * strip.pitch * sizeof *strip.words);
}

static void compute_last_passes(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)out, (void)scratch;
    thin(page_bits(node, in), INT32_MAX);
}

static void compute_unpacking(const Node *node, const Tile *in, const Tile *out, void *scratch) {
    (void)scratch;
    Bits page = page_bits(node, in);
    for (int y = 0; y < out->height; y++) {
        uint8_t *row = memset(out->rows[y], 0, (size_t)out->width);
        const uint64_t *words = row_of(&page, out->y + y);
        for (int start = out->x / WORD_BITS * WORD_BITS; start < out->x + out->width; start += WORD_BITS) {
            for (uint64_t left = words[start / WORD_BITS]; left; left &= left - 1) {
                int x = start + WORD_BITS - 1 - __builtin_ctzll(left) - out->x;
                if (x >= 0 && x < out->width)
                    row[x] = 1;
            }
        }
    }
}

Node *region_skeleton(Graph *graph, Node *mask) {
    Shape *shape = graph_copy(graph, &mask->shape, sizeof *shape);
    size_t words = word_count(shape->width, shape->height);
    region_check_count(graph, (double)words);
    Ledger ledger = ledger_open(graph, *shape, false, words * BYTES_A_WORD, true, shape);
    /* pack_bits() takes each sample's top bit. */
    Input input =
        input_of(pointwise_typed(graph, "threshold", POINT_ABOVE, mask, 0, UINT8_MAX, true), SAMPLE_U8);
    input.reach[AXIS_Y] = reach_window(-FIRST_PASSES, 2 * FIRST_PASSES + 1);
    input.edge = (Edge){EDGE_CONSTANT, 0};
    Node *strips = ledger_fill(&ledger, "thin strips", compute_first_passes, 1, &input);
    strips->scratch_size = strip_scratch;
    strips->block_height = int_max(strips->block_height, STRIP_ROWS);
    ledger_revise(&ledger, "thin the rest", compute_last_passes, 1);
    return ledger_read(&ledger, "unpack bits", SAMPLE_U8, compute_unpacking, 0, NULL);
}
