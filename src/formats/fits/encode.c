#include <math.h>

#include "base/bytes.h"
#include "formats/fits/fits.h"
#include "formats/fits/world.h"
#include "formats/items.h"

#ifdef HAVE_FITS

typedef struct {
    uint64_t data_at;
    bool is_top_down;
} State;

static const FitsCards *input_cards(const Writer *writer) {
    return writer->original ? writer->original->fits : NULL;
}

/* The axes of a box that the file has. One of length 1 stays if the input had it so, or if the input's next
 * axis would take its place. */
static int choose_axes(const Writer *writer, int axes[BOX_AXES]) {
    const FitsCards *input = input_cards(writer);
    ImageBox all = box_of_shape(writer->info.shape);
    int rank = 0, last_kept = AXIS_Y;
    for (int axis = AXIS_Z; input && axis < int_min(input->rank, BOX_AXES); axis++)
        if (input->is_flat[axis] || all.along[axis].end > 1)
            last_kept = axis;
    for (int axis = 0; axis < BOX_AXES; axis++)
        if (axis <= last_kept || all.along[axis].end > 1)
            axes[rank++] = axis;
    return rank;
}

static void add_integer(Cards *cards, const char *key, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.0f", value);
    cards_add_value(cards, key, text);
}

static bool is_stored_less_zero(ItemType type) {
    return type.kind == 'u' && type.size > 1;
}

static void add_layout(Cards *cards, const ImageInfo *info, const int *axes, int rank) {
    ItemType type = item_type_of(info);
    cards_add_value(cards, "SIMPLE", "T");
    add_integer(cards, "BITPIX", type.kind == 'f' ? -8 * type.size : 8 * type.size);
    add_integer(cards, "NAXIS", rank);
    for (int i = 0; i < rank; i++) {
        char key[24];
        snprintf(key, sizeof key, "NAXIS%d", i + 1);
        add_integer(cards, key, box_of_shape(info->shape).along[axes[i]].end);
    }
    double zero = is_stored_less_zero(type) ? unsigned_zero(type.size) : 0;
    if (zero != 0) {
        add_integer(cards, "BSCALE", 1);
        add_integer(cards, "BZERO", zero);
    }
    NoData marker = info->traits.values.no_data;
    if (marker.exists && type.kind != 'f' && isfinite(marker.value))
        add_integer(cards, "BLANK", marker.value - zero);
}

static void carry_cards(Cards *header, const Writer *writer, const FitsCards *input) {
    Cards cards = {.error = header->error};
    if (input->cards.size > 0)
        buffer_append(&cards.text, input->cards.data, input->cards.size, cards.error);
    if (writer->options.strip)
        cards_remove(&cards, WORLD_CARDS "|ROWORDER|BUNIT", false);
    ImageInfo info = writer->info;
    /* A unit holds for the input's own values, and for sums of them, but not for a picture or a mask. */
    if (info.traits.values.is_picture || info.traits.values.quantity >= QUANTITY_MASK)
        cards_remove(&cards, "BUNIT", true);
    info.traits.geometry.placement = writer_page_placement(writer);
    if (!world_follow(&cards, input->is_top_down, &info))
        loss_report(&writer->options.losses, LOSS_OF_EXTRAS, writer->name,
                    "its world coordinates, which cannot follow this move");
    for (size_t i = 0; i < card_count(&cards); i++)
        cards_add(header, card_at(&cards, i));
    free(cards.text.data);
}

static bool begin_section(Writer *writer, PieceLayout *layout, Error *error) {
    layout->piece_rows = piece_rows_for(shape_row_bytes(writer->info.shape), 1);
    if (!writer->state && !(writer->state = calloc(1, sizeof(State))))
        return fail_memory(error);
    State *state = writer->state;
    state->is_top_down = input_cards(writer) && input_cards(writer)->is_top_down;
    writer->random_access = !state->is_top_down;
    return writer_take_one_array(writer, error);
}

static bool begin_file(Writer *writer, Error *error) {
    State *state = writer->state;
    Cards header = {.error = error};
    int axes[BOX_AXES], rank = choose_axes(writer, axes);
    add_layout(&header, &writer->info, axes, rank);
    if (input_cards(writer))
        carry_cards(&header, writer, input_cards(writer));
    else
        world_write_scales(&header, &writer->info, axes, rank);
    char card[CARD_SIZE + 1];
    snprintf(card, sizeof card, "%-80s", "END");
    do {
        cards_add(&header, card);
        memset(card, ' ', CARD_SIZE);
    } while (!error->failed && header.text.size % FITS_BLOCK != 0);
    state->data_at = header.text.size;
    output_reserve(writer->output, state->data_at + writer->pixel_bytes);
    bool is_begun =
        !error->failed && output_append(writer->output, header.text.data, header.text.size, error);
    free(header.text.data);
    return is_begun;
}

static bool encode(Writer *writer, int worker, Piece *piece, Error *error) {
    (void)worker, (void)error;
    ItemType type = item_type_of(&writer->info);
    size_t row_bytes = shape_row_bytes(writer->info.shape), size = row_bytes * piece->rows;
    if (is_stored_less_zero(type))
        fits_flip_signs(piece->pixels, size / type.size, type.size);
    if (!HOST_IS_BIG_ENDIAN)
        swap_bytes(piece->pixels, size, (size_t)type.size);
    if (!((const State *)writer->state)->is_top_down)
        fits_reverse_rows(piece->pixels, row_bytes, piece->rows);
    return true;
}

static bool append(Writer *writer, const Piece *piece, Error *error) {
    const State *state = writer->state;
    Shape shape = writer->info.shape;
    uint64_t row = (uint64_t)piece->page * shape.height +
                   (state->is_top_down ? piece->y : shape.height - piece->y - piece->rows);
    return output_write_at(writer->output, state->data_at + row * shape_row_bytes(shape), piece->pixels,
                           piece->rows * shape_row_bytes(shape), error);
}

static bool end_file(Writer *writer, Error *error) {
    static const char zeros[FITS_BLOCK];
    uint64_t size = output_size(writer->output);
    return output_append(writer->output, zeros, size_round_up(size, FITS_BLOCK) - size, error);
}

static void close_fits(Writer *writer) {
    free(writer->state);
}

const Encoder fits_encoder = {.begin_section = begin_section,
                              .encode = encode,
                              .begin_file = begin_file,
                              .append = append,
                              .end_file = end_file,
                              .close = close_fits};

#endif
