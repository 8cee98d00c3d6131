/* Our own deflate blocks, as zlib reads them. */
#include "formats/deflate/deflate.h"
#include "formats/deflate/repeats.h"

#include "simd/level.h"
#include "support/evaluate.h"

#include <string.h>
#include <zlib.h>

/* Small residuals and repeats, in the given proportion; at 0, bytes of every value. */
static unsigned char *residuals(size_t size, int repeat_percent) {
    unsigned char *data = picture_memory(size, 1);
    for (size_t i = 0; i < size;) {
        int length = random_int(1, 99) < repeat_percent ? random_int(1, 700) : 1;
        int value = repeat_percent ? __builtin_ctz(random_bits() | 1U << 30) : random_int(0, 255);
        for (; length > 0 && i < size; length--)
            data[i++] = (unsigned char)value;
    }
    return data;
}

static void assert_inflates_to(unsigned char *packed, size_t packed_size, const unsigned char *wanted,
                               size_t size) {
    unsigned char *got = picture_memory(size + 1, 1);
    z_stream stream = {
        .next_in = packed, .avail_in = (uInt)packed_size, .next_out = got, .avail_out = (uInt)size + 1};
    assert_int_equal(inflateInit2(&stream, -MAX_WBITS), Z_OK);
    assert_int_equal(inflate(&stream, Z_FINISH), Z_STREAM_END);
    assert_int_equal(stream.avail_in, 0);
    assert_int_equal(stream.total_out, size);
    assert_true(memcmp(got, wanted, size) == 0);
    inflateEnd(&stream);
}

static void pieces_join_into_one_stream(void **state) {
    (void)state;
    for (int round = 0; round < 200; round++) {
        size_t size = (size_t)random_int(0, round % 4 ? 3000 : 300000),
               cut = (size_t)random_int(0, (int)size), room = 2 * size + 1000;
        unsigned char *data = residuals(size, (int[]){0, 1, 2, 50, 100}[round % 5]),
                      *packed = picture_memory(2 * room, 1);
        size_t first = deflate_repeats(data, cut, packed, room, false);
        size_t second = deflate_repeats(data + cut, size - cut, packed + first, room, true);
        assert_inflates_to(packed, first + second, data, size);
    }
}

/* Signed bytes within `spread` of 0. Now and then there is a large one, or a repeat. */
static unsigned char *small_residuals(size_t size, int spread) {
    unsigned char *data = picture_memory(size, 1);
    for (size_t i = 0; i < size;) {
        int reach = random_int(0, 300) ? random_int(0, spread) : 127, value = random_int(-reach, reach);
        for (int length = random_int(0, 200) ? 1 : random_int(10, 70); length > 0 && i < size; length--)
            data[i++] = (unsigned char)value;
    }
    return data;
}

static void every_level_writes_the_same_bytes(void **state) {
    (void)state;
    for (int spread = 1; spread <= 48; spread++) {
        size_t size = (size_t)random_int(30000, 60000), room = 2 * size, first_size = 0;
        unsigned char *data = small_residuals(size, spread), *first = picture_memory(room, 1),
                      *packed = picture_memory(room, 1);
        for (SimdLevel level = SIMD_GENERIC; level <= simd_best_level(); level++) {
            simd_limit(level);
            size_t packed_size = deflate_repeats(data, size, level ? packed : first, room, true);
            first_size = level ? first_size : packed_size;
            assert_int_equal(packed_size, first_size);
            assert_true(level == SIMD_GENERIC || memcmp(first, packed, packed_size) == 0);
        }
        assert_inflates_to(first, first_size, data, size);
    }
}

/* Each row is the one above it, so all matches lie further apart than the trial is long. */
static void plain_samples_always_get_a_search(void **state) {
    (void)state;
    enum { SIZE = 200000, ROW = 16000 };
    unsigned char *data = small_residuals(SIZE, 127), *packed = picture_memory(deflate_bound(SIZE), 1);
    for (size_t i = ROW; i < SIZE; i++)
        data[i] = data[i - ROW];
    Deflater *deflater = deflater_new(DEFLATE_FAST_SEARCHED);
    size_t size = deflater_pack(deflater, DEFLATE_LAST_PIECE, data, SIZE, packed);
    assert_inflates_to(packed, size, data, SIZE);
    assert_in_range(size, 1, SIZE / 2);
    deflater_free(deflater);
}

static void too_little_room_is_noticed(void **state) {
    (void)state;
    unsigned char *data = residuals(5000, 0);
    for (size_t room = 0; room < 5000; room += 37)
        assert_int_equal(deflate_repeats(data, 5000, picture_memory(room, 1), room, true), 0);
}

static void repeats_still_get_a_search(void **state) {
    (void)state;
    enum { SIZE = 200000, PERIOD = 900 };
    unsigned char *data = residuals(SIZE, 0), *packed = picture_memory(deflate_bound(SIZE), 1);
    Deflater *deflater = deflater_new(DEFLATE_FAST);
    assert_inflates_to(packed, deflater_pack(deflater, DEFLATE_LAST_PIECE, data, SIZE, packed), data, SIZE);
    for (size_t i = PERIOD; i < SIZE; i++)
        data[i] = data[i - PERIOD];
    size_t size = deflater_pack(deflater, DEFLATE_LAST_PIECE, data, SIZE, packed);
    assert_inflates_to(packed, size, data, SIZE);
    assert_in_range(size, 1, SIZE / 4);
    deflater_free(deflater);
}

static void bytes_depend_on_neither_address_nor_history(void **state) {
    (void)state;
    enum { DEFLATERS = 400, SIZE = 600 };
    unsigned char data[SIZE] = {139, 136, 125}, first[2 * SIZE], packed[2 * SIZE];
    memcpy(data + 6, data, 3);
    Deflater *deflaters[DEFLATERS];
    size_t first_size = 0;
    for (int i = 0; i < DEFLATERS; i++) {
        deflaters[i] = deflater_new(DEFLATE_FAST);
        if (i % 2)
            deflater_pack(deflaters[i], DEFLATE_ZLIB, residuals(SIZE, 30), SIZE, packed);
        size_t size = deflater_pack(deflaters[i], DEFLATE_LAST_PIECE, data, SIZE, i ? packed : first);
        first_size = i ? first_size : size;
        assert_int_equal(size, first_size);
        assert_memory_equal(first, i ? packed : first, size);
    }
    assert_inflates_to(first, first_size, data, SIZE);
    for (int i = 0; i < DEFLATERS; i++)
        deflater_free(deflaters[i]);
}

int main(void) {
    const struct CMUnitTest tests[] = {PICTURE_TEST(bytes_depend_on_neither_address_nor_history),
                                       PICTURE_TEST(pieces_join_into_one_stream),
                                       PICTURE_TEST(every_level_writes_the_same_bytes),
                                       PICTURE_TEST(plain_samples_always_get_a_search),
                                       PICTURE_TEST(too_little_room_is_noticed),
                                       PICTURE_TEST(repeats_still_get_a_search)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
