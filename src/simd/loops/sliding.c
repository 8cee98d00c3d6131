/* The inner loops of the four methods that nodes/rank/large.c describes. Each finds a result without
 * branching on single samples: by comparing vectors, counting the bits of the outcome, and picking the nth of
 * them. */
#include "simd/sliding.h"

#include "base/sizes.h"
#include "simd/loops/lanes.h"

enum { MOST_VECTORS = BYTE_BINS * 4 / VECTOR_BYTES };

/* The index of the set bit that has `skipped` others below it. */
INLINE int nth_set_bit(uint64_t bits, int skipped) {
#if VECTOR_BYTES == 64
    /* Every CPU with AVX-512 has a quick PDEP; some with AVX2 take hundreds of cycles. */
    __asm__("pdep %0, %1, %0" : "+r"(bits) : "r"(UINT64_C(1) << skipped));
    return __builtin_ctzll(bits);
#else
    /* A binary search: skip the lower half of what is left if it has too few set bits. */
    int index = 0;
    UNROLLED
    for (int half = 32; half > 0; half /= 2) {
        int lower = __builtin_popcountll(bits >> index << (64 - half)), passes = -(lower <= skipped);
        skipped -= lower & passes;
        index += half & passes;
    }
    return index;
#endif
}

/* How many lanes of `count` vectors are below `limit`. */
INLINE int tally_below(const Bytes *vectors, int count, Bytes limit, int size) {
    int total = 0;
#if VECTOR_BYTES == 64
    UNROLLED
    for (int v = 0; v < count; v++)
        total += __builtin_popcountll(mask_below(vectors[v], limit, size));
#else
    Bytes tally = {0};
    UNROLLED
    for (int v = 0; v < count; v++)
        tally = lanes_subtract(tally, lanes_below(vectors[v], limit, size), size);
#ifdef X86
    X86Integers sums = X86(sad_epu8)((X86Integers)tally, (X86Integers){0});
    __m128i pair = {sums[0], sums[1]};
#if VECTOR_BYTES == 32
    pair = _mm256_castsi256_si128(sums) + _mm256_extracti128_si256(sums, 1);
#endif
    total = _mm_cvtsi128_si32(pair + _mm_unpackhi_epi64(pair, pair));
#else
    for (int i = 0; i < VECTOR_BYTES; i++)
        total += tally[i];
#endif
#endif
    return total;
}

/* Each column keeps a cumulative histogram of the window's rows: bin b counts its samples up to b. So a
 * sample adds a step from 0 to 1, and the result is the number of the window's bins that hold `rank` or less.
 * That replaces the search through the bins in the method of Perreault and Hébert (2007). */
typedef struct {
    int size, vectors; /* of a counter; of a histogram */
    const char *ones;  /* ones after zeros: a sample of 0 has its step here */
    int lowest;        /* the first bin's value */
} Bins;

/* Zeros up to the bin of `value` and then ones, read from across the border between the two. */
INLINE const char *step_of(Bins bins, ptrdiff_t value) {
    const char *step = bins.ones - value * bins.size;
    __asm__("" : "+r"(step)); /* or GCC keeps a base address for each vector, on the stack */
    return step;
}

INLINE const uint8_t *box_row(const BoxSlide *slide, int z, int y) {
    return (const uint8_t *)slide->rows[z * slide->slice_step + int_max(y, 0)] + slide->left;
}

/* As they would be one row above the block; its first row stands in for the one that is missing. */
INLINE void start_columns(const BoxSlide *slide, Bins bins) {
    Bytes *column = slide->histograms;
    for (int x = 0; x < slide->width + slide->size[0] - 1; x++, column += bins.vectors) {
        Bytes sum[MOST_VECTORS];
        UNROLLED
        for (int v = 0; v < bins.vectors; v++)
            sum[v] = (Bytes){0};
        for (int z = 0; z < slide->size[2]; z++) {
            for (int y = -1; y < slide->size[1] - 1; y++) {
                const char *step = step_of(bins, box_row(slide, z, y)[x]);
                UNROLLED
                for (int v = 0; v < bins.vectors; v++)
                    sum[v] = lanes_add(sum[v], load_bytes(step + v * VECTOR_BYTES), bins.size);
            }
        }
        UNROLLED
        for (int v = 0; v < bins.vectors; v++)
            column[v] = sum[v];
    }
}

/* Moves a column down a row, and adds it to `window` if there is one. */
INLINE void lower_column(Bytes *column, int entering, int leaving, Bytes *window, Bins bins) {
    const char *gained = step_of(bins, entering), *lost = step_of(bins, leaving);
    UNROLLED
    for (int v = 0; v < bins.vectors; v++) {
        Bytes change = lanes_subtract(load_bytes(gained + v * VECTOR_BYTES),
                                      load_bytes(lost + v * VECTOR_BYTES), bins.size);
        Bytes counts = column[v] = lanes_add(column[v], change, bins.size);
        if (window)
            window[v] = lanes_add(window[v], counts, bins.size);
    }
}

/* How many of the window's samples are in bins before `bin`. */
INLINE uint32_t count_before(const Bytes *window, int bin, Bins bins) {
    union {
        Bytes vectors[BUCKETS * 4 / VECTOR_BYTES];
        uint8_t bytes[BUCKETS];
        uint16_t words[BUCKETS];
        uint32_t longs[BUCKETS];
    } counts;
    UNROLLED
    for (int v = 0; v < bins.vectors; v++)
        counts.vectors[v] = window[v];
    int last = (bin - 1) & (BUCKETS - 1);
    uint32_t count;
    if (bins.size == 1)
        count = counts.bytes[last];
    else
        count = bins.size == 2 ? counts.words[last] : counts.longs[last];
    return (count ^ sign_bit(bins.size)) & -(uint32_t)(bin > 0);
}

/* Writes each result's bin to `bytes`, or else to `found`, as its rank within the bin * BUCKETS + the bin.
 * Returns false if a result lies in the first bin or past the last, and so may be a value that has no bin. */
INLINE bool slide_row(uint8_t *bytes, uint32_t *found, bool in_buckets, const BoxSlide *slide, int y,
                      Bins bins) {
    const int width = slide->width, reach = slide->size[0] - 1, bottom = y + slide->size[1] - 1;
    const uint32_t rank = (uint32_t)slide->rank;
    Bytes *columns = slide->histograms;
    for (int z = 1; z < slide->size[2]; z++) {
        const uint8_t *entering = box_row(slide, z, bottom), *leaving = box_row(slide, z, y - 1);
        for (ptrdiff_t x = 0; x < width + reach; x++)
            lower_column(columns + x * bins.vectors, entering[x], leaving[x], NULL, bins);
    }
    const uint8_t *entering = box_row(slide, 0, bottom), *leaving = box_row(slide, 0, y - 1);
    /* The window's counts start at the sign bit, so that signed comparisons put them in unsigned order. */
    Bytes window[MOST_VECTORS], limit = lanes_of((rank + 1) ^ sign_bit(bins.size), bins.size);
    UNROLLED
    for (int v = 0; v < bins.vectors; v++)
        window[v] = lanes_of(sign_bit(bins.size), bins.size);
    for (ptrdiff_t x = 0; x < reach; x++)
        lower_column(columns + x * bins.vectors, entering[x], leaving[x], window, bins);
    const int bin_count = bins.vectors * VECTOR_BYTES / bins.size, first_sure = bins.lowest > 0;
    for (ptrdiff_t x = 0; x < width; x++, columns += bins.vectors) {
        /* A column moves down only as it enters the window, so it is loaded once for both. */
        lower_column(columns + (ptrdiff_t)reach * bins.vectors, entering[x + reach], leaving[x + reach],
                     window, bins);
        int bin = tally_below(window, bins.vectors, limit, bins.size);
        if (!in_buckets && bin_count < BYTE_BINS && (bin < first_sure || bin == bin_count))
            return false;
        if (in_buckets)
            found[x] = (rank - count_before(window, bin, bins)) * BUCKETS + (uint32_t)bin;
        else
            bytes[x] = (uint8_t)(bins.lowest + bin);
        UNROLLED
        for (int v = 0; v < bins.vectors; v++)
            window[v] = lanes_subtract(window[v], columns[v], bins.size);
    }
    return true;
}

/* Returns how many rows it made. */
INLINE int slide_box(void *const *bytes, uint32_t *found, bool in_buckets, const BoxSlide *slide, int lowest,
                     int bin_count, int size) {
    Bytes steps[2 * MOST_VECTORS];
    int zeros = BYTE_BINS * size / VECTOR_BYTES;
    for (int v = 0; v < 2 * zeros; v++)
        steps[v] = lanes_of(v >= zeros, size);
    Bins bins = {size, bin_count * size / VECTOR_BYTES,
                 (const char *)(steps + zeros) + (ptrdiff_t)lowest * size, lowest};
    start_columns(slide, bins);
    int y = 0;
    while (y < slide->height &&
           slide_row(in_buckets ? NULL : (uint8_t *)bytes[y] + slide->left,
                     in_buckets ? found + y * slide->width : NULL, in_buckets, slide, y, bins))
        y++;
    return y;
}

INLINE int slide_any_box(void *const *bytes, uint32_t *found, bool in_buckets, const BoxSlide *slide,
                         int lowest, int bin_count) {
    int size = counter_size((size_t)slide->size[0] * slide->size[1] * slide->size[2]);
    if (size == 1)
        return slide_box(bytes, found, in_buckets, slide, lowest, bin_count, 1);
    if (size == 2)
        return slide_box(bytes, found, in_buckets, slide, lowest, bin_count, 2);
    return slide_box(bytes, found, in_buckets, slide, lowest, bin_count, 4);
}

static int box_of_bytes(void *const *out, const BoxSlide *slide, int lowest, int bins) {
    if (bins == FEWEST_BYTE_BINS)
        return slide_any_box(out, NULL, false, slide, lowest, FEWEST_BYTE_BINS);
    if (bins == 2 * FEWEST_BYTE_BINS)
        return slide_any_box(out, NULL, false, slide, lowest, 2 * FEWEST_BYTE_BINS);
    return slide_any_box(out, NULL, false, slide, 0, BYTE_BINS);
}

/* Whether each coordinate is `start` or more, by less than `length`. One below `start` wraps round to a large
 * difference, so one comparison tests both ends. Both numbers are flipped to signed order. */
typedef struct {
    Bytes start, length;
} Interval;

INLINE Interval interval_of(int start, int length) {
    return (Interval){lanes_of((uint32_t)start ^ sign_bit(2), 2),
                      lanes_of((uint32_t)length ^ sign_bit(2), 2)};
}

/* A bit for each of SCANNED_AT_ONCE ordinals: whether its sample is in the window. */
INLINE uint64_t in_window(const uint16_t *x, const uint16_t *y, Interval across, Interval down) {
    enum { WORDS = VECTOR_BYTES / 2 };
    uint64_t bits = 0;
    UNROLLED
    for (int i = 0; i < SCANNED_AT_ONCE; i += 2 * WORDS) {
        Bytes right[2], below[2];
        UNROLLED
        for (int k = 0; k < 2; k++) {
            right[k] = lanes_subtract(load_bytes(x + i + k * WORDS), across.start, 2);
            below[k] = lanes_subtract(load_bytes(y + i + k * WORDS), down.start, 2);
        }
#if VECTOR_BYTES == 64
        UNROLLED
        for (int k = 0; k < 2; k++)
            bits |= (mask_below(right[k], across.length, 2) & mask_below(below[k], down.length, 2))
                    << k * WORDS;
#else
        Bytes low = lanes_below(right[0], across.length, 2) & lanes_below(below[0], down.length, 2);
        Bytes high = lanes_below(right[1], across.length, 2) & lanes_below(below[1], down.length, 2);
#ifdef X86
        X86Integers packed = X86(packs_epi16)((X86Integers)low, (X86Integers)high);
#if VECTOR_BYTES == 32
        packed = _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
#endif
        bits |= (uint64_t)(uint32_t)X86(movemask_epi8)(packed) << i;
#else
        Words weighted = ((Words)low & (Words){1, 2, 4, 8, 16, 32, 64, 128}) |
                         ((Words)high & (Words){1, 2, 4, 8, 16, 32, 64, 128}) << WORDS;
        uint16_t sum = 0;
        for (int k = 0; k < WORDS; k++)
            sum += weighted[k];
        bits |= (uint64_t)sum << i;
#endif
#endif
    }
    return bits;
}

/* The histograms find each result's bucket, whose ordinals are then counted off. */
static void box_of_ordinals(uint32_t *out, const BoxSlide *slide, const Buckets *buckets) {
    slide_any_box(NULL, out, true, slide, 0, BUCKETS);
    const Buckets own = *buckets;
    const int width = slide->width;
    for (int y = 0; y < slide->height; y++, out += width) {
        Interval across = interval_of(0, slide->size[0]), down = interval_of(y, slide->size[1]);
        for (int x = 0; x < width; x++, across.start = lanes_add(across.start, lanes_of(1, 2), 2)) {
            uint32_t ordinal = out[x] % BUCKETS << own.shift;
            int skipped = (int)(out[x] / BUCKETS);
            uint64_t bits;
            while (__builtin_popcountll(bits = in_window(own.x + ordinal, own.y + ordinal, across, down)) <=
                   skipped) {
                skipped -= __builtin_popcountll(bits);
                ordinal += SCANNED_AT_ONCE;
            }
            out[x] = ordinal + (uint32_t)nth_set_bit(bits, skipped);
        }
    }
}

/* A window as the set of its ordinals. The search goes on from the word where the last one ended. */
typedef struct {
    uint64_t *members;
    uint32_t word;
    int before; /* members in earlier words */
} OrdinalSet;

/* Returns whether the ordinal is before the set's word. */
INLINE int toggle(const OrdinalSet *set, uint32_t ordinal) {
    set->members[ordinal / 64] ^= UINT64_C(1) << ordinal % 64;
    return ordinal / 64 < set->word;
}

/* Between the window at `ordinals` and the next one along the streaks; `direction` is -1 for the way back. */
INLINE void shift_window(OrdinalSet *set, const uint32_t *ordinals, const CellStreak *streaks, int count,
                         int direction) {
    int gained = 0;
    for (const CellStreak *streak = streaks; streak < streaks + count; streak++)
        gained += toggle(set, ordinals[streak->past]) - toggle(set, ordinals[streak->first]);
    set->before += gained * direction;
}

INLINE uint32_t find_member(OrdinalSet *set, int rank) {
    while (set->before > rank)
        set->before -= __builtin_popcountll(set->members[--set->word]);
    for (int count; set->before + (count = __builtin_popcountll(set->members[set->word])) <= rank;
         set->word++)
        set->before += count;
    return set->word * 64 + (uint32_t)nth_set_bit(set->members[set->word], rank - set->before);
}

/* The window snakes through the block, so that it is filled only once. */
static void shape_of_ordinals(uint32_t *out, const ShapeSlide *slide) {
    const ShapeSlide own = *slide;
    OrdinalSet set = {own.members};
    for (int i = 0; i < own.across_count; i++)
        for (int cell = own.across[i].first; cell < own.across[i].past; cell++)
            toggle(&set, own.ordinals[cell]);
    for (int y = 0, x = 0, direction = 1; y < own.height; y++, out += own.width, direction = -direction) {
        const uint32_t *row = own.ordinals + (ptrdiff_t)y * own.pitch;
        if (y > 0)
            shift_window(&set, row - own.pitch + x, own.down, own.down_count, 1);
        out[x] = find_member(&set, own.rank);
        for (int moves = 1; moves < own.width; moves++) {
            shift_window(&set, row + x - (direction < 0), own.across, own.across_count, direction);
            x += direction;
            out[x] = find_member(&set, own.rank);
        }
    }
}

/* A bit for each of SCANNED_AT_ONCE ordinals: whether its sample is in the disk. */
INLINE uint64_t in_disk(const Disk *disk, int ordinal, Shorts centre) {
    uint64_t bits = 0;
    UNROLLED
    for (int i = 0; i < SCANNED_AT_ONCE; i += LANES) {
        Shorts offsets = (Shorts)load_bytes(disk->where + ordinal + i) - centre;
        bits |= (uint64_t)lane_bits(pair_sums(offsets, offsets) <= disk->squared_distance) << i;
    }
    return bits;
}

/* Moves a window's pivot to just before its result, and returns that. A pivot is always a multiple of
 * SCANNED_AT_ONCE, and its count is of the window's samples before it. */
INLINE uint32_t settle(const Disk *disk, int x, int y, int rank) {
    int32_t pair;
    memcpy(&pair, (int16_t[]){(int16_t)(x + disk->radius), (int16_t)(y + disk->radius)}, sizeof pair);
    Shorts centre = (Shorts)(pair + (Ints){0});
    int pivot = disk->pivots[x], count = disk->counts[x];
    while (count > rank)
        count -= __builtin_popcountll(in_disk(disk, pivot -= SCANNED_AT_ONCE, centre));
    uint64_t bits;
    for (; count + __builtin_popcountll(bits = in_disk(disk, pivot, centre)) <= rank;
         pivot += SCANNED_AT_ONCE)
        count += __builtin_popcountll(bits);
    disk->pivots[x] = pivot;
    disk->counts[x] = count;
    return (uint32_t)(pivot + nth_set_bit(bits, rank - count));
}

/* Every window moves down from `row` and keeps its pivot, so only the samples that enter and leave change its
 * count. Neighbouring windows find theirs side by side, a lane each. */
INLINE void move_counts_down(const Disk *disk, const ShapeSlide *slide, const uint32_t *row) {
    enum { VECTORS = ROW_BLOCK / 16 };
    for (int x = 0; x < slide->width; x += VECTORS * LANES) {
        Ints pivots[VECTORS], counts[VECTORS];
        memcpy(pivots, disk->pivots + x, sizeof pivots);
        memcpy(counts, disk->counts + x, sizeof counts);
        for (const CellStreak *streak = slide->down; streak < slide->down + slide->down_count; streak++) {
            UNROLLED
            for (int v = 0; v < VECTORS; v++) /* the signs of the differences */
                counts[v] += (Ints)(((Unsigneds)load_bytes(row + streak->past + x + v * LANES) -
                                     (Unsigneds)pivots[v]) >>
                                    31) -
                             (Ints)(((Unsigneds)load_bytes(row + streak->first + x + v * LANES) -
                                     (Unsigneds)pivots[v]) >>
                                    31);
        }
        memcpy(disk->counts + x, counts, sizeof counts);
    }
}

/* Each window keeps only how many of its ordinals lie before a pivot, which a vector of them can update at
 * once. */
static void disk_of_ordinals(uint32_t *out, const ShapeSlide *slide, const Disk *shared) {
    const Disk disk = *shared;
    memset(disk.pivots, 0, sizeof *disk.pivots * (slide->width + ROW_BLOCK));
    memset(disk.counts, 0, sizeof *disk.counts * (slide->width + ROW_BLOCK));
    /* The first row has none above it, so each window starts from the one to its left. */
    for (int x = 0; x < slide->width; x++) {
        out[x] = settle(&disk, x, 0, slide->rank);
        uint32_t pivot = (uint32_t)(disk.pivots[x + 1] = disk.pivots[x]);
        int count = disk.counts[x];
        for (const CellStreak *streak = slide->across; streak < slide->across + slide->across_count; streak++)
            count +=
                (slide->ordinals[x + streak->past] < pivot) - (slide->ordinals[x + streak->first] < pivot);
        disk.counts[x + 1] = count;
    }
    for (int y = 1; y < slide->height; y++) {
        move_counts_down(&disk, slide, slide->ordinals + (ptrdiff_t)(y - 1) * slide->pitch);
        for (int x = 0; x < slide->width; x++)
            out[y * slide->width + x] = settle(&disk, x, y, slide->rank);
    }
}

const SlidingLoops SIMD_TABLE(sliding_loops) = {box_of_bytes, box_of_ordinals, shape_of_ordinals,
                                                disk_of_ordinals};
