#include "formats/fits/library.h"

#include <math.h>
#include <pthread.h>

#include "os/library.h"

#ifdef HAVE_FITS

#include <fitsio.h>

// clang-format off
#define EACH_CFITSIO_FUNCTION(X) \
    X(ffdkopn) X(ffclos) X(ffmahd) X(ffgiprll) X(ffghadll) X(ffhdr2str) X(fffree) X(ffpscl) X(ffgpv) \
    X(ffgerr) X(ffcmsg) X(fits_is_compressed_image)
// clang-format on

/* The long names in the calls below are CFITSIO's own macros for these. */
typedef struct {
    EACH_CFITSIO_FUNCTION(LIBRARY_MEMBER)
} Cfitsio;

#ifdef LIBFITS_SONAME
LOADED_LIBRARY(library, Cfitsio, cfitsio, EACH_CFITSIO_FUNCTION, LIBFITS_SONAME, "reading FITS files");
#else
LINKED_LIBRARY(library, Cfitsio, cfitsio, EACH_CFITSIO_FUNCTION);
#endif

struct FitsFile {
    fitsfile *handle;
    const InputFile *input;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* Ends a turn. */
static bool settle(const FitsFile *file, int status, Error *error) {
    char cause[FLEN_STATUS] = "";
    cfitsio.fits_get_errstatus(status, cause);
    cfitsio.fits_clear_errmsg();
    pthread_mutex_unlock(&lock);
    if (status == MEMORY_ALLOCATION)
        return fail_memory(error);
    if (status == END_OF_FILE || status == READ_ERROR)
        return fail(error, "%s: the file is truncated", file->input->name);
    return status == 0 || fail(error, "%s: the FITS file is corrupt: %s", file->input->name, cause);
}

/* Even its plain call tries other endings of a name, and drops blanks. So it is given the file that is open
 * already. */
FitsFile *fits_file_open(const InputFile *input, Error *error) {
    if (!library_load(&library, input->name, "FITS needs CFITSIO", error))
        return NULL;
    FitsFile *file = calloc(1, sizeof *file);
    if (!file) {
        fail_memory(error);
        return NULL;
    }
    file->input = input;
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", input->fd);
    int status = 0;
    pthread_mutex_lock(&lock);
    cfitsio.fits_open_diskfile(&file->handle, path, READONLY, &status);
    if (settle(file, status, error))
        return file;
    fits_file_close(file);
    return NULL;
}

void fits_file_close(FitsFile *file) {
    if (file && file->handle) {
        pthread_mutex_lock(&lock);
        cfitsio.fits_close_file(file->handle, &(int){0});
        pthread_mutex_unlock(&lock);
    }
    free(file);
}

static void measure_image(fitsfile *handle, FitsUnit *unit, int *status) {
    enum { MOST_AXES = 99 };
    LONGLONG lengths[MOST_AXES];
    cfitsio.fits_get_img_paramll(handle, MOST_AXES, &unit->bitpix, &unit->rank, lengths, status);
    unit->is_compressed = cfitsio.fits_is_compressed_image(handle, status);
    unit->is_image = *status == 0 && unit->rank > 0 && unit->rank <= MOST_AXES;
    for (int axis = 0; axis <= BOX_AXES; axis++)
        unit->lengths[axis] = 1;
    for (int axis = 0; unit->is_image && axis < unit->rank; axis++) {
        unit->lengths[int_min(axis, BOX_AXES)] *= (double)lengths[axis];
        unit->is_image = lengths[axis] > 0;
    }
}

bool fits_file_go_to(FitsFile *file, int index, FitsUnit *unit, bool *exists, Error *error) {
    int status = 0, kind = 0;
    LONGLONG start = 0, data = 0, end = 0;
    *unit = (FitsUnit){0};
    pthread_mutex_lock(&lock);
    cfitsio.fits_movabs_hdu(file->handle, index + 1, &kind, &status);
    *exists = status == 0;
    if (*exists && kind == IMAGE_HDU)
        measure_image(file->handle, unit, &status);
    cfitsio.fits_get_hduaddrll(file->handle, &start, &data, &end, &status);
    unit->data_at = (uint64_t)data;
    unit->end = (uint64_t)end;
    return settle(file, *exists || index == 0 ? status : 0, error);
}

/* What makes a table of a compressed image. CFITSIO's own way to leave these out fails on some sound files.
 */
#define TILING_CARDS                                                                                         \
    "TFIELDS|TTYPE#|TFORM#|TUNIT#|TDIM#|TSCAL#|TZERO#|TNULL#|THEAP|ZIMAGE|ZCMPTYPE|ZBITPIX|ZNAXIS*|ZTILE#|"  \
    "ZNAME#|ZVAL#|ZMASKCMP|ZQUANTIZ|ZDITHER0|ZSCALE|ZZERO|ZSIMPLE|ZTENSION|ZEXTEND|ZBLOCKED|ZPCOUNT|ZGCOUNT"

bool fits_file_cards(FitsFile *file, Cards *cards) {
    int status = 0, count = 0;
    char *text = NULL;
    pthread_mutex_lock(&lock);
    cfitsio.fits_hdr2str(file->handle, false, NULL, 0, &text, &count, &status);
    bool is_compressed = cfitsio.fits_is_compressed_image(file->handle, &status);
    size_t length = status == 0 ? strlen(text) : 0;
    for (size_t at = 0; at + CARD_SIZE <= length; at += CARD_SIZE)
        if (!is_compressed || !card_matches(text + at, TILING_CARDS))
            cards_add(cards, text + at);
    cfitsio.fits_free_memory(text, &(int){0});
    return settle(file, status, cards->error) && !cards->error->failed;
}

bool fits_file_unpack(FitsFile *file, ItemType type, uint64_t first, size_t count, void *items,
                      Error *error) {
    static const int integers[] = {[1] = TBYTE, [2] = TSHORT, [4] = TINT, [8] = TLONGLONG};
    int status = 0, code = integers[type.size];
    /* Missing floats are stored as a number, and become this. */
    void *missing = NULL;
    float single = NAN;
    double twice = NAN;
    if (type.kind == 'f') {
        code = type.size == sizeof single ? TFLOAT : TDOUBLE;
        missing = code == TFLOAT ? (void *)&single : &twice;
    }
    pthread_mutex_lock(&lock);
    cfitsio.fits_set_bscale(file->handle, 1, 0, &status);
    cfitsio.fits_read_img(file->handle, code, (LONGLONG)first + 1, (LONGLONG)count, missing, items, &(int){0},
                          &status);
    return settle(file, status, error);
}

#endif
