#include <math.h>

#include "base/buffer.h"
#include "base/paths.h"
#include "formats/deflate/gzip.h"
#include "formats/nifti/header.h"

#ifdef HAVE_NIFTI

typedef struct {
    bool is_gzipped;
    GzipStream stream;
    Deflater *deflaters[]; /* by worker, each made when first used */
} State;

static const NiftiHeader *input_header(const Writer *writer) {
    return writer->original ? writer->original->nifti : NULL;
}

/* The name decides, where it says; then -z; then the input. */
static bool wants_gzip(const Writer *writer) {
    const NiftiHeader *input = input_header(writer);
    if (path_has_extension(writer->name, "gz") || path_has_extension(writer->name, "nii"))
        return path_has_extension(writer->name, "gz");
    if (writer->options.compression != COMPRESSION_DEFAULT)
        return writer->options.compression == COMPRESSION_DEFLATE;
    return writer->options.replaces && input && input->is_gzipped;
}

static bool begin_section(Writer *writer, PieceLayout *layout, Error *error) {
    if (!writer_take_one_array(writer, error))
        return false;
    if (!writer->state &&
        !(writer->state = calloc(1, sizeof(State) + writer->options.workers * sizeof(Deflater *))))
        return fail_memory(error);
    Placement placement = writer_page_placement(writer);
    if (placement_is_scattered(&placement) && input_header(writer) && writer->original->world)
        loss_report(&writer->options.losses, LOSS_OF_EXTRAS, writer->name,
                    "its orientation in space, which the voxels no longer follow");
    State *state = writer->state;
    state->is_gzipped = wants_gzip(writer);
    size_t row_bytes = shape_row_bytes(writer->info.shape);
    layout->piece_rows = int_min(piece_rows_for(row_bytes, 1), writer->info.shape.height);
    if (state->is_gzipped) {
        layout->encoded_bytes = deflate_bound(row_bytes * layout->piece_rows);
        layout->worker_memory = DEFLATER_MEMORY;
    }
    return true;
}

/* An axis of length 1 at the end stays if the input had it so. */
static void set_lengths(nifti_image *image, Shape shape) {
    const int64_t lengths[BOX_AXES] = {shape.width, shape.height, shape.slices, shape.frames,
                                       shape.stack_channels};
    int64_t rank = image->ndim > 0 ? 2 : 3;
    for (int axis = 0; axis < BOX_AXES; axis++)
        if (lengths[axis] > 1 || (axis < image->ndim && (image->dim[axis + 1] == 1 || axis == AXIS_Z)))
            rank = axis < rank ? rank : axis + 1;
    image->ndim = rank;
    image->nx = lengths[AXIS_X];
    image->ny = lengths[AXIS_Y];
    image->nz = lengths[AXIS_Z];
    image->nt = lengths[AXIS_T];
    image->nu = lengths[BOX_CHANNELS];
    image->nv = image->nw = 1;
}

/* A statistic's name and the range to display hold only for the input's own values. */
static void set_values(nifti_image *image, const Writer *writer) {
    const NiftiType *type = nifti_type_of(&writer->info);
    const Values *values = &writer->info.traits.values;
    image->datatype = type->code;
    image->nbyper = type->item.size * type->channels;
    image->scl_slope = 1;
    image->scl_inter = 0;
    bool names_classes =
        image->intent_code == NIFTI_INTENT_LABEL || image->intent_code == NIFTI_INTENT_NEURONAME;
    if (values->fidelity < (names_classes ? VALUES_SELECTED : VALUES_AVERAGED)) {
        image->cal_min = image->cal_max = image->intent_p1 = image->intent_p2 = image->intent_p3 = 0;
        image->intent_code = NIFTI_INTENT_NONE;
        image->intent_name[0] = '\0';
    }
    if (values->quantity == QUANTITY_LABELS)
        image->intent_code = NIFTI_INTENT_LABEL;
    if (writer->options.strip)
        image->descrip[0] = image->aux_file[0] = '\0';
}

/* DICOM's fields name the patient. AFNI's repeat the sizes and ranges, and AFNI would believe them. */
static bool keeps_extension(const Writer *writer, int32_t code) {
    if (code == NIFTI_ECODE_DICOM)
        return writer->options.keeps_private;
    if (code != NIFTI_ECODE_AFNI)
        return true;
    const nifti_image *old = &input_header(writer)->image;
    return image_is_unmoved(&writer->info) && writer->info.traits.values.fidelity == VALUES_MOVED &&
           shape_pages(writer->info.shape) * old->nx * old->ny == old->nvox;
}

static bool add_extensions(const Writer *writer, Buffer *head, Error *error) {
    Blob rest = input_header(writer) && !writer->options.strip ? input_header(writer)->extensions : (Blob){0};
    while (rest.size > 0) {
        int32_t size_and_code[2];
        memcpy(size_and_code, rest.data, sizeof size_and_code);
        size_t size = (size_t)size_and_code[0];
        if (keeps_extension(writer, size_and_code[1]) && !buffer_append(head, rest.data, size, error))
            return false;
        rest = (Blob){rest.data + size, rest.size - size};
    }
    return true;
}

static void fill_header(Buffer *head, int version, nifti_image *image) {
    image->iname_offset = (int64_t)head->size;
    image->nifti_type = version == 1 ? NIFTI_FTYPE_NIFTI1_1 : NIFTI_FTYPE_NIFTI2_1;
    if (version == 1) {
        nifticlib->nifti_convert_nim2n1hdr(image, head->data);
    } else {
        nifticlib->nifti_convert_nim2n2hdr(image, head->data);
        /* nifti_clib 3.0 leaves out the mark's second half. */
        memcpy(((nifti_2_header *)head->data)->magic, "n+2\0\r\n\032\n", 8);
    }
    size_t size = nifti_header_size(version);
    ((char *)head->data)[size] = (char)(head->size > size + NIFTI_EXTENDER_SIZE);
}

static bool make_head(const Writer *writer, Buffer *head, Error *error) {
    static const char zeros[sizeof(nifti_2_header) + NIFTI_EXTENDER_SIZE];
    const NiftiHeader *input = input_header(writer);
    Shape shape = writer->info.shape;
    nifti_image image = input ? input->image : (nifti_image){.du = 1, .dv = 1, .dw = 1, .qfac = 1};
    int longest = int_max(int_max(shape.width, shape.height),
                          int_max(int_max(shape.slices, shape.frames), shape.stack_channels));
    int version = (input && input->version == 2) || longest > INT16_MAX ? 2 : 1;
    if (!nifticlib_load(writer->name, error) ||
        !buffer_append(head, zeros, nifti_header_size(version) + NIFTI_EXTENDER_SIZE, error) ||
        !add_extensions(writer, head, error))
        return false;
    set_lengths(&image, shape);
    set_values(&image, writer);
    nifti_place(&image, input, writer);
    fill_header(head, version, &image);
    return true;
}

static bool begin_file(Writer *writer, Error *error) {
    State *state = writer->state;
    Buffer head = {0};
    if (!state->is_gzipped)
        output_reserve(writer->output, writer->pixel_bytes);
    if (state->is_gzipped && !zlib_load(writer->name, error))
        return false;
    bool is_begun =
        make_head(writer, &head, error) &&
        (state->is_gzipped ? gzip_begin(&state->stream, writer->output, (Blob){head.data, head.size}, error)
                           : output_append(writer->output, head.data, head.size, error));
    free(head.data);
    return is_begun;
}

static size_t piece_bytes(const Writer *writer, const Piece *piece) {
    return shape_row_bytes(writer->info.shape) * piece->rows;
}

static bool encode(Writer *writer, int worker, Piece *piece, Error *error) {
    State *state = writer->state;
    if (!state->is_gzipped)
        return true;
    Deflater **deflater = &state->deflaters[worker];
    if (!*deflater && !(*deflater = deflater_new(DEFLATE_FAST_SEARCHED)))
        return fail_memory(error);
    piece->checksum = checksum_crc(0, piece->pixels, piece_bytes(writer, piece));
    piece->encoded_size =
        deflater_pack(*deflater, DEFLATE_PIECE, piece->pixels, piece_bytes(writer, piece), piece->encoded);
    return piece->encoded_size > 0 || fail(error, "%s: cannot compress", writer->name);
}

static bool append(Writer *writer, const Piece *piece, Error *error) {
    State *state = writer->state;
    if (!state->is_gzipped)
        return writer_append_pixels(writer, piece, error);
    return gzip_append(&state->stream, writer->output, (Blob){piece->encoded, piece->encoded_size},
                       piece->checksum, piece_bytes(writer, piece), error);
}

static bool end_file(Writer *writer, Error *error) {
    const State *state = writer->state;
    return !state->is_gzipped || gzip_end(&state->stream, writer->output, error);
}

static void close_nifti(Writer *writer) {
    State *state = writer->state;
    for (int worker = 0; state && worker < writer->options.workers; worker++)
        deflater_free(state->deflaters[worker]);
    free(state);
}

const Encoder nifti_encoder = {.begin_section = begin_section,
                               .encode = encode,
                               .begin_file = begin_file,
                               .append = append,
                               .end_file = end_file,
                               .close = close_nifti};

#endif
