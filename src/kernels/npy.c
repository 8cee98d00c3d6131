#include "kernels/npy.h"

#include <string.h>

#include "formats/npy/layout.h"

enum { MAGIC_AND_VERSION = 8, LARGEST_ITEM = 32 };
_Static_assert((int)NPY_MOST_AXES == (int)MAX_ARRAY_RANK, "a grid holds every axis");

static const char magic[] = "\x93NUMPY";

static bool read_bytes(const GridSource *source, FILE *file, void *bytes, size_t count) {
    if (fread(bytes, 1, count, file) == count)
        return true;
    return ferror(file) ? fail_errno(source->error, source->name)
                        : fail(source->error, "%s: the .npy file is truncated", source->name);
}

static bool read_header(const GridSource *source, FILE *file, NpyLayout *layout) {
    uint8_t header[NPY_LONGEST_HEADER];
    if (fread(header, 1, MAGIC_AND_VERSION, file) != MAGIC_AND_VERSION ||
        memcmp(header, magic, strlen(magic)) != 0)
        return fail(source->error, "%s: neither UTF-8 text nor a whole .npy file", source->name);
    if (!read_bytes(source, file, header + MAGIC_AND_VERSION, NPY_LEAD - MAGIC_AND_VERSION))
        return false;
    size_t size = npy_header_size(source->name, header, source->error);
    return size && read_bytes(source, file, header + NPY_LEAD, size - NPY_LEAD) &&
           npy_parse_header(source->name, header, size, layout, source->error);
}

static bool read_value(const GridSource *source, FILE *file, const NpyLayout *layout, double *value) {
    uint8_t bytes[LARGEST_ITEM] = {0};
    if (!read_bytes(source, file, bytes, layout->item_size))
        return false;
    *value = item_value(npy_item_type(layout), bytes);
    return layout->kind != 'c' || item_value(npy_item_type(layout), bytes + layout->item_size / 2) == 0 ||
           fail(source->error, "%s: the values are complex; save the .real or .imag part", source->name);
}

/* Where the file's value number `position` goes, if its first axis varies fastest. */
static size_t from_fortran(const Grid *grid, size_t position) {
    size_t index = 0;
    for (int axis = 0; axis < grid->rank; axis++) {
        index = index * grid->size[axis] + position % grid->size[axis];
        position /= grid->size[axis];
    }
    return index;
}

bool grid_from_npy(const GridSource *source, FILE *file, Grid *grid) {
    NpyLayout layout = {0};
    if (!read_header(source, file, &layout))
        return false;
    double count = 1;
    for (int axis = 0; axis < layout.rank; axis++)
        count *= layout.size[axis];
    grid->values = grid_alloc(source, count);
    if (!grid->values)
        return false;
    grid->count = (size_t)count;
    grid->rank = layout.rank;
    for (int axis = 0; axis < layout.rank; axis++)
        grid->size[axis] = (int)layout.size[axis];
    for (size_t i = 0; i < grid->count; i++)
        if (!read_value(source, file, &layout,
                        &grid->values[layout.fortran_order ? from_fortran(grid, i) : i]))
            return false;
    /* numpy.save() can add array after array to one open file. */
    char next[sizeof magic - 1];
    if (fread(next, 1, sizeof next, file) == sizeof next && memcmp(next, magic, sizeof next) == 0)
        return fail(source->error, "%s: the file holds several arrays; save the one that is meant alone",
                    source->name);
    return grid_check_range(source, grid);
}
