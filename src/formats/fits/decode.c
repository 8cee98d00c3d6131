#include <math.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "formats/fits/fits.h"
#include "formats/fits/library.h"
#include "formats/fits/world.h"
#include "formats/losses.h"

#ifdef HAVE_FITS

typedef struct {
    Metadata metadata;
    FitsCards cards;
    FitsFile *file;
    FitsUnit unit;
    ItemType type;
    bool flips_signs; /* wide samples are unsigned */
} Fits;

/* What a walk along the file finds. */
typedef struct {
    int images, others;
    int chosen; /* its unit's index */
    bool has_empty_primary;
    uint64_t end;
} Contents;

/* Some programs leave out the padding of the last block. */
static bool is_cut_short(const Reader *reader, const FitsUnit *unit) {
    if (!unit->is_image || unit->is_compressed)
        return unit->end >= reader->input.size + FITS_BLOCK;
    double bytes = abs(unit->bitpix) / 8.0;
    for (int axis = 0; axis <= BOX_AXES; axis++)
        bytes *= unit->lengths[axis];
    return (double)unit->data_at + bytes > (double)reader->input.size;
}

/* CFITSIO ends its walk alike at a header that is cut short and at anything else. */
static bool look_past_units(const Reader *reader, Fits *fits, uint64_t end, Error *error) {
    char next[KEY_LENGTH] = "";
    size_t got;
    if (end >= reader->input.size)
        return true;
    if (!input_read_at(&reader->input, end, next, sizeof next, &got, error))
        return false;
    if (memcmp(next, "XTENSION", got) == 0)
        return reader_salvage(reader, "a later part of the file is truncated or corrupt", error);
    return loss_note_trailer(&reader->input, end, &fits->metadata, error);
}

/* CFITSIO divides by the sides of a compressed image's tiles, whose width is by default the image's. So a
 * header is looked at before it gets there. */
static bool check_tile_sides(const Reader *reader, uint64_t at, Error *error) {
    char card[CARD_SIZE + 1] = "";
    for (size_t got, index = 0; input_read_at(&reader->input, at, card, CARD_SIZE, &got, error);
         index++, at += CARD_SIZE) {
        if (got < CARD_SIZE || card_matches(card, "END") || (index == 0 && !card_matches(card, "XTENSION")))
            return true;
        if (card_matches(card, "ZTILE#|ZNAXIS1") && !(card_number(card, 0) >= 1))
            return fail(error, "%s: the FITS file is corrupt: its tiles have no size", reader->input.name);
    }
    return false;
}

static bool walk_units(const Reader *reader, Fits *fits, Contents *contents, Error *error) {
    int wanted = reader->options.picks_series ? reader->options.series : 0;
    for (int index = 0;; index++) {
        FitsUnit unit;
        bool exists;
        if (index > 0 && !check_tile_sides(reader, contents->end, error))
            return false;
        if (!fits_file_go_to(fits->file, index, &unit, &exists, error))
            return false;
        if (!exists)
            return look_past_units(reader, fits, contents->end, error);
        if (unit.is_image && (contents->images == wanted || contents->images == 0))
            contents->chosen = index;
        contents->images += unit.is_image;
        contents->others += !unit.is_image && index > 0;
        contents->has_empty_primary |= !unit.is_image && index == 0;
        contents->end = unit.end;
        if (is_cut_short(reader, &unit))
            return reader_salvage(reader, CAUSE_TRUNCATED, error);
    }
}

static bool choose_image(Reader *reader, Fits *fits, Contents *contents, Error *error) {
    const char *name = reader->input.name;
    if (!walk_units(reader, fits, contents, error))
        return false;
    if (contents->images == 0)
        return fail(error, "%s: this FITS file holds no image, only tables or headers", name);
    if (reader_pick_series(reader, contents->images, error) < 0)
        return false;
    if (contents->images > 1 && !reader->options.picks_series)
        loss_submit(&reader->options.losses, (Loss){LOSS_OF_CONTENT, name, "the images after its first",
                                                    "choose one with --series N, and write another file"});
    if (contents->others > 0)
        loss_report(&reader->options.losses, LOSS_OF_SERIES, name, "its tables");
    return true;
}

/* An image in an extension shares the cards of an empty first unit, which tell of the whole observation. */
static bool read_cards(Fits *fits, const Contents *contents, Cards *cards) {
    Cards shared = {.error = cards->error};
    bool exists, is_read = !contents->has_empty_primary ||
                           (fits_file_go_to(fits->file, 0, &fits->unit, &exists, cards->error) &&
                            fits_file_cards(fits->file, &shared));
    is_read = is_read && fits_file_go_to(fits->file, contents->chosen, &fits->unit, &exists, cards->error) &&
              fits_file_cards(fits->file, cards);
    cards_remove(&shared, LAYOUT_CARDS "|" WORLD_CARDS, true);
    Cards own = *cards;
    bool keeps = true;
    for (size_t i = 0; is_read && i < card_count(&shared); i++) {
        const char *card = card_at(&shared, i);
        own.text.data = cards->text.data;
        if (!card_matches(card, "CONTINUE"))
            keeps = card_matches(card, "COMMENT|HISTORY|HIERARCH") ||
                    !cards_find(&own, "%.*s", SHOWN(card_key(card)));
        if (keeps)
            cards_add(cards, card);
    }
    free(shared.text.data);
    return is_read && !cards->error->failed;
}

static ValueScale describe_samples(const Reader *reader, Fits *fits, const Cards *cards, ImageInfo *info) {
    int bitpix = fits->unit.bitpix;
    fits->type = (ItemType){(char)(bitpix < 0 ? 'f' : (bitpix == 8 ? 'u' : 'i')), abs(bitpix) / 8, true};
    ValueScale scale = {card_number(cards_find(cards, "BSCALE"), 1),
                        card_number(cards_find(cards, "BZERO"), 0)};
    double blank = card_number(cards_find(cards, "BLANK"), card_number(cards_find(cards, "ZBLANK"), NAN));
    fits->flips_signs = reader->options.keeps_wide_samples && bitpix > 16 && scale.scale == 1 &&
                        scale.offset == unsigned_zero(fits->type.size);
    if (fits->flips_signs) {
        fits->type.kind = 'u';
        blank += scale.offset;
        scale.offset = 0;
    }
    items_describe(reader, fits->type, scale.scale != 1 || scale.offset != 0, info);
    if (bitpix < 0 || !isnan(blank))
        info->traits.values.no_data = (NoData){true, bitpix < 0 ? NAN : blank};
    return scale;
}

static bool describe(Reader *reader, Fits *fits, Cards *cards, Error *error) {
    const FitsUnit *unit = &fits->unit;
    ImageInfo info;
    if (unit->lengths[BOX_AXES] > 1)
        return fail(error, "%s: over five axes are not supported", reader->input.name);
    int bits = unit->bitpix;
    if (bits != 8 && bits != 16 && bits != 32 && bits != 64 && bits != -32 && bits != -64)
        return fail(error, "%s: the FITS file is corrupt: BITPIX is %d", reader->input.name, bits);
    if (!reader_size_stack(reader, unit->lengths, &info, error))
        return false;
    ValueScale scale = describe_samples(reader, fits, cards, &info);
    FitsCards *kept = &fits->cards;
    kept->is_top_down = span_is(card_text(cards_find(cards, "ROWORDER")), "TOP-DOWN");
    kept->rank = unit->rank;
    for (int axis = 0; axis < BOX_AXES; axis++)
        kept->is_flat[axis] = unit->lengths[axis] == 1;
    world_read_scales(cards, kept->is_top_down, &info);
    cards_remove(cards, LAYOUT_CARDS, true);
    if (span_is(card_text(cards_find(cards, "EXTNAME")), "COMPRESSED_IMAGE"))
        cards_remove(cards, "EXTNAME", true);
    fits->metadata.fits = kept;
    fits->metadata.world = world_is_described(cards) ? WORLD_OF_FITS : NULL;
    Section *section = reader_single_page(reader, info, &fits->metadata, error);
    if (!section ||
        !blob_copy(&kept->cards, (Blob){cards->text.data, cards->text.size}, &reader->arena, error))
        return false;
    section->sequential = false;
    section->is_stored_plainly = !unit->is_compressed;
    section->value_scale = scale;
    return true;
}

static bool open_fits(Reader *reader, Error *error) {
    Fits *fits = reader->state = arena_alloc(&reader->arena, 1, sizeof *fits);
    if (!fits)
        return fail_memory(error);
    if (!input_make_seekable(&reader->input, error) || !(fits->file = fits_file_open(&reader->input, error)))
        return false;
    Contents contents = {0};
    Cards cards = {.error = error};
    bool is_open = choose_image(reader, fits, &contents, error) && read_cards(fits, &contents, &cards) &&
                   describe(reader, fits, &cards, error);
    free(cards.text.data);
    return is_open;
}

static bool unpack(const Reader *reader, uint64_t first, size_t count, void *samples, Error *error) {
    const Fits *fits = reader->state;
    const ImageInfo *info = &reader->sections->info;
    ItemType type = {fits->type.kind, fits->type.size, HOST_IS_BIG_ENDIAN};
    if (items_are_samples(type, info))
        return fits_file_unpack(fits->file, type, first, count, samples, error);
    uint8_t *items = malloc(count * type.size);
    bool is_unpacked =
        items ? fits_file_unpack(fits->file, type, first, count, items, error) : fail_memory(error);
    if (is_unpacked)
        items_to_samples(type, info, items, type.size, samples, count);
    free(items);
    return is_unpacked;
}

static bool read_fits(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error) {
    (void)worker;
    const Fits *fits = reader->state;
    Shape shape = reader->sections->info.shape;
    int stored_y = fits->cards.is_top_down ? y : shape.height - y - rows;
    uint64_t first = ((uint64_t)shape_plane_of_page(shape, page) * shape.height + stored_y) * shape.width;
    size_t count = (size_t)rows * shape.width;
    if (!(fits->unit.is_compressed
              ? unpack(reader, first, count, pixels, error)
              : items_read(reader, &reader->input, fits->unit.data_at + first * fits->type.size, fits->type,
                           pixels, count, error)))
        return false;
    if (fits->flips_signs)
        fits_flip_signs(pixels, count, fits->type.size);
    shape.type = reader->sections->value_scale.stored_type;
    if (!fits->cards.is_top_down)
        fits_reverse_rows(pixels, shape_row_bytes(shape), rows);
    return true;
}

static void close_fits(Reader *reader) {
    if (reader->state)
        fits_file_close(((Fits *)reader->state)->file);
}

const Decoder fits_decoder = {.open = open_fits, .read = read_fits, .close = close_fits};

#endif
