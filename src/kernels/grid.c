#include "kernels/grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sizes.h"
#include "kernels/census.h"

enum { NPY_FIRST_BYTE = 0x93, MOST_TEXT_MEGABYTES = 512 };

bool grid_refuse_oversized(const GridSource *source) {
    return fail(source->error, "%s: " OVER_CELL_LIMIT, source->name);
}

double *grid_alloc(const GridSource *source, double count) {
    if (count > MAX_KERNEL_CELLS) {
        grid_refuse_oversized(source);
        return NULL;
    }
    size_t total = size_add(source->arena->bytes, (size_t)count * sizeof(double));
    if (!limits_allow_memory(&source->options->limits, source->name, total, source->error))
        return NULL;
    double *values = arena_alloc(source->arena, (size_t)count, sizeof *values);
    if (!values)
        fail_memory(source->error);
    return values;
}

bool grid_shape(const GridSource *source, Grid *grid, size_t slices, size_t rows, size_t columns) {
    grid->values = grid_alloc(source, (double)slices * (double)rows * (double)columns);
    if (!grid->values)
        return false;
    grid->count = slices * rows * columns;
    grid->rank = slices > 1 ? 3 : rows > 1 ? 2 : 1;
    const size_t sizes[] = {slices, rows, columns};
    for (int i = 0; i < grid->rank; i++)
        grid->size[i] = (int)sizes[3 - grid->rank + i];
    return true;
}

bool grid_check_range(const GridSource *source, const Grid *grid) {
    for (size_t i = 0; i < grid->count; i++)
        if (!isnan(grid->values[i]) && !fits_float(grid->values[i]))
            return fail(source->error, "%s: the value at index %zu is %g, which no float holds", source->name,
                        i, grid->values[i]);
    return true;
}

static bool begins_as_pnm(Span content) {
    return take(&content, "P") && take_one_of(&content, "56") && take_one_of(&content, " \t\r\n");
}

/* Of the image formats, only PNM may lack a zero byte, and none begins as UTF-16 or a ZIP archive does. */
static bool from_content(const GridSource *source, Span content, Grid *grid) {
    if (begins_as_pnm(content))
        return grid_from_image(source, grid);
    const char *zero = memchr(content.at, 0, span_length(content));
    if (!zero)
        return grid_from_text(source, content, grid);
    Span rest = content;
    if (zero - content.at < 2 || take(&rest, "\xff\xfe") || take(&rest, "\xfe\xff"))
        return fail(source->error, "%s: not UTF-8 text; save the file as UTF-8", source->name);
    if (take(&rest, "PK") || take(&rest, "MATLAB"))
        return fail(source->error, "%s: a workbook or archive; save the kernel as CSV or .npy", source->name);
    return grid_from_image(source, grid);
}

/* Leaves the file's position alone, and any read error for the reading that follows. */
static bool is_oversized_text(int file) {
    struct stat status;
    if (fstat(file, &status) != 0 || status.st_size < CENSUS_LEAST_BYTES)
        return false;
    Census census = {0};
    char buffer[1 << 16];
    for (off_t at = 0, got; at <= (off_t)MOST_TEXT_MEGABYTES << 20; at += got) {
        got = pread(file, buffer, sizeof buffer, at);
        if (got <= 0 || memchr(buffer, 0, (size_t)got))
            return false;
        Span part = {buffer, buffer + got};
        if (at == 0 && begins_as_pnm(part))
            return false;
        if (census_add(&census, part))
            return true;
    }
    return false;
}

static bool from_stream(const GridSource *source, FILE *file, Grid *grid) {
    if (ungetc(getc(file), file) == NPY_FIRST_BYTE)
        return grid_from_npy(source, file, grid);
    if (is_oversized_text(fileno(file)))
        return grid_refuse_oversized(source);
    size_t length;
    char *content = read_text(file, source->name, MOST_TEXT_MEGABYTES, false, &length, source->error);
    bool read = content && from_content(source, (Span){content, content + length}, grid);
    free(content);
    return read;
}

bool grid_from_file(const GridSource *source, Grid *grid) {
    FILE *file = fopen(source->name, "rb");
    if (!file)
        return fail_errno(source->error, source->name);
    bool read = from_stream(source, file, grid);
    fclose(file);
    return read;
}
