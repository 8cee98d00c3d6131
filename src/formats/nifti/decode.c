#include <math.h>
#include <pthread.h>

#include "base/bytes.h"
#include "formats/deflate/gzip.h"
#include "formats/losses.h"
#include "formats/nifti/header.h"

#ifdef HAVE_NIFTI

enum { MOST_EXTENSION_BYTES = 64 << 20, MOST_DEFLATE_RATIO = 1032 };

typedef struct {
    Metadata metadata;
    NiftiHeader header;
    NiftiType type;
    uint64_t values_at, end;
    const InputFile *file; /* the input, or what it was unpacked to */
    Gunzip gunzip;
    pthread_mutex_t lock; /* over `gunzip` and the two below */
    bool is_unpacked;
    Error failure;
} Nifti;

typedef union {
    nifti_1_header one;
    nifti_2_header two;
} RawHeader;

static bool fail_header(const Reader *reader, const char *what, Error *error) {
    return fail(error, "%s: the NIfTI header is corrupt: %s", reader->input.name, what);
}

static bool fetch(Nifti *nifti, uint64_t offset, void *to, size_t size, size_t *got, Error *error) {
    return (!nifti->header.is_gzipped || gunzip_to(&nifti->gunzip, offset + size, error)) &&
           input_read_at(nifti->file, offset, to, size, got, error);
}

/* nifti_clib prints its complaints, so it gets only a header that it has none about. */
static bool check_raw(const Reader *reader, Nifti *nifti, const RawHeader *raw, Error *error) {
    bool is_old = nifti->header.version == 1;
    int64_t rank = is_old ? raw->one.dim[0] : raw->two.dim[0];
    int code = is_old ? raw->one.datatype : raw->two.datatype;
    double offset = is_old ? raw->one.vox_offset : (double)raw->two.vox_offset;
    if (rank < 1 || rank > 7)
        return fail_header(reader, "it has no number of axes", error);
    double lengths = 1;
    for (int i = 1; i <= rank; i++) {
        int64_t length = is_old ? raw->one.dim[i] : raw->two.dim[i];
        if (length < 1)
            return fail_header(reader, "an axis has no length", error);
        if (i > BOX_AXES && length > 1)
            return fail(error, "%s: over five axes, as CIFTI has, are not supported", reader->input.name);
        lengths *= (double)length;
    }
    if (lengths > 0x1p56)
        return fail(error, "%s: the image is over the limit of 1,000,000 pages, or of --max-pixels",
                    reader->input.name);
    if (!nifti_type_with_code(code))
        return fail(error, "%s: NIfTI's data type %d, of complex, 1-bit or 128-bit samples, is not supported",
                    reader->input.name, code);
    if (!(offset >= 0 && offset <= MOST_EXTENSION_BYTES))
        return fail_header(reader, "its samples start past the limit of 64 MB", error);
    nifti->type = *nifti_type_with_code(code);
    nifti->values_at =
        size_max((size_t)offset, nifti_header_size(nifti->header.version) + NIFTI_EXTENDER_SIZE);
    return true;
}

static bool read_header(const Reader *reader, Nifti *nifti, bool *is_swapped, Error *error) {
    const char *name = reader->input.name;
    NiftiHeader *header = &nifti->header;
    RawHeader raw = {.two = {0}};
    size_t got;
    if (!fetch(nifti, 0, &raw, sizeof raw, &got, error))
        return false;
    header->version = memcmp(raw.two.magic, "n+2", 4) == 0 ? 2 : 1;
    if (header->version == 1 && memcmp(raw.one.magic, "n+1", 4) != 0)
        return fail(error, "%s: %s", name,
                    nifti->gunzip.damage
                        ? nifti->gunzip.damage
                        : "gzip is not supported round anything but NIfTI; unpack it with gunzip");
    size_t size = nifti_header_size(header->version);
    if (got < size)
        return fail(error, "%s: " CAUSE_TRUNCATED, name);
    if (!nifticlib_load(name, error))
        return false;
    *is_swapped = (size_t)raw.one.sizeof_hdr != size;
    if (*is_swapped)
        nifticlib->swap_nifti_header(&raw, header->version);
    if ((size_t)raw.one.sizeof_hdr != size)
        return fail_header(reader, "its size is wrong", error);
    if (!check_raw(reader, nifti, &raw, error))
        return false;
    nifti->type.item.big_endian = *is_swapped != HOST_IS_BIG_ENDIAN;
    /* The library takes the offset for an integer. */
    if (header->version == 1)
        raw.one.vox_offset = (float)size;
    nifti_image *image = header->version == 1 ? nifticlib->nifti_convert_n1hdr2nim(raw.one, NULL)
                                              : nifticlib->nifti_convert_n2hdr2nim(raw.two, NULL);
    if (!image)
        return fail_memory(error);
    header->image = *image;
    nifticlib->nifti_image_free(image);
    return true;
}

/* They lie between the header and the samples, and end at the first that makes no sense. */
static bool read_extensions(Reader *reader, Nifti *nifti, bool is_swapped, Error *error) {
    size_t start = nifti_header_size(nifti->header.version), size = nifti->values_at - start, got;
    unsigned char *bytes = arena_alloc(&reader->arena, size, 1);
    if (!bytes)
        return fail_memory(error);
    if (!fetch(nifti, start, bytes, size, &got, error))
        return false;
    size_t end = NIFTI_EXTENDER_SIZE;
    while (bytes[0] != 0 && end + NIFTI_EXTENSION_HEAD <= got) {
        uint32_t length;
        if (is_swapped)
            swap_bytes(bytes + end, NIFTI_EXTENSION_HEAD, sizeof length);
        memcpy(&length, bytes + end, sizeof length);
        if (length == 0 || length % 16 != 0 || length > got - end)
            break;
        end += length;
    }
    nifti->header.extensions = (Blob){bytes + NIFTI_EXTENDER_SIZE, end - NIFTI_EXTENDER_SIZE};
    return true;
}

static bool describe(Reader *reader, Nifti *nifti, Error *error) {
    const nifti_image *image = &nifti->header.image;
    double lengths[BOX_AXES];
    for (int axis = 0; axis < BOX_AXES; axis++)
        lengths[axis] = axis < image->ndim ? (double)image->dim[axis + 1] : 1;
    ImageInfo info;
    if (!reader_size_stack(reader, lengths, &info, error))
        return false;
    int channels = info.shape.channels = nifti->type.channels;
    traits_recolour(&info.traits, channels == 1 ? COLOUR_GRAY : COLOUR_RGB, channels == 4);
    bool is_scaled =
        channels == 1 && image->scl_slope != 0 && (image->scl_slope != 1 || image->scl_inter != 0);
    items_describe(reader, nifti->type.item, is_scaled, &info);
    if (image->intent_code == NIFTI_INTENT_LABEL || image->intent_code == NIFTI_INTENT_NEURONAME)
        info.traits.values.quantity = QUANTITY_CLASSES;
    nifti_read_scales(image, &info.traits.geometry);
    nifti->metadata.nifti = &nifti->header;
    nifti->metadata.world = image->qform_code > 0 || image->sform_code > 0 ? WORLD_OF_NIFTI : NULL;
    nifti->end =
        nifti->values_at + (uint64_t)box_volume(box_of_shape(info.shape)) * channels * nifti->type.item.size;
    Section *section = reader_single_page(reader, info, &nifti->metadata, error);
    if (!section)
        return false;
    section->sequential = false;
    section->is_stored_plainly = true;
    if (is_scaled)
        section->value_scale = (ValueScale){image->scl_slope, image->scl_inter};
    return true;
}

static bool open_nifti(Reader *reader, Error *error) {
    InputFile *input = &reader->input;
    Nifti *nifti = reader->state = arena_alloc(&reader->arena, 1, sizeof *nifti);
    if (!nifti)
        return fail_memory(error);
    bool is_gzipped = nifti->header.is_gzipped = memcmp(input->next, GZIP_MARK, strlen(GZIP_MARK)) == 0,
         is_swapped = false;
    nifti->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    nifti->gunzip.file = input;
    nifti->file = is_gzipped ? &nifti->gunzip.spool : input;
    if (!input_make_seekable(input, error) || !read_header(reader, nifti, &is_swapped, error) ||
        !read_extensions(reader, nifti, is_swapped, error) || !describe(reader, nifti, error))
        return false;
    if (nifti->end > size_mul(input->size, is_gzipped ? MOST_DEFLATE_RATIO : 1))
        return reader_salvage(reader, CAUSE_TRUNCATED, error);
    return is_gzipped || loss_note_trailer(input, nifti->end, &nifti->metadata, error);
}

/* Pages are read in any order, and damage anywhere must show, so all is unpacked before the first is read. */
static bool unpack(const Reader *reader, Nifti *nifti, Error *error) {
    Gunzip *gunzip = &nifti->gunzip;
    pthread_mutex_lock(&nifti->lock);
    if (!nifti->is_unpacked && gunzip_all(gunzip, nifti->end, &nifti->failure) &&
        (gunzip->damage || gunzip->spool.size < nifti->end))
        reader_salvage(reader, gunzip->damage ? gunzip->damage : CAUSE_TRUNCATED, &nifti->failure);
    nifti->is_unpacked = true;
    pthread_mutex_unlock(&nifti->lock);
    return !nifti->failure.failed || fail_like(error, &nifti->failure);
}

static bool read_nifti(Reader *reader, int worker, int page, int y, int rows, void *pixels, Error *error) {
    (void)worker;
    Nifti *nifti = reader->state;
    Shape shape = reader->sections->info.shape;
    if (nifti->header.is_gzipped && !unpack(reader, nifti, error))
        return false;
    size_t row_items = (size_t)shape.width * nifti->type.channels;
    uint64_t row = (uint64_t)shape_plane_of_page(shape, page) * shape.height + y;
    return items_read(reader, nifti->file, nifti->values_at + row * row_items * nifti->type.item.size,
                      nifti->type.item, pixels, rows * row_items, error);
}

static void close_nifti(Reader *reader) {
    if (reader->state)
        gunzip_close(&((Nifti *)reader->state)->gunzip);
}

const Decoder nifti_decoder = {.open = open_nifti, .read = read_nifti, .close = close_nifti};

#endif
