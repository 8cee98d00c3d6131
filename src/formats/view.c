/* Shows the rows of an uncompressed file where they lie, which spares copying them out of the system's cache.
 */
#include "formats/codec.h"

enum { LEAST_PAGE_BYTES = 256 << 10 }; /* an estimate: smaller pages would gain too little */

/* With a first row that cannot be viewed, the others are unlikely to be. */
static bool is_worth_viewing(Reader *reader, const Section *section) {
    Shape shape = section->info.shape;
    bool is_small = size_mul(shape_row_bytes(shape), (size_t)shape.height) < LEAST_PAGE_BYTES;
    if (!section->is_stored_plainly || section->sequential || section->value_scale.scale != 0 ||
        (is_small && !reader->options.prefers_views))
        return false;
    uint64_t position = reader->decoder->locate(reader, 0, section->first_page, 0, 1);
    return position > 0 && position % sample_size(shape.type) == 0;
}

/* --salvage must read up to where a file ends, even if it shrinks meanwhile. */
void reader_prepare_views(Reader *reader) {
    if (!reader->decoder->locate || reader->options.salvage)
        return;
    for (Section *section = reader->sections; section < reader->sections + reader->section_count; section++) {
        if (!is_worth_viewing(reader, section))
            continue;
        if (!reader->mapping)
            reader->mapping =
                mapping_open(reader->input.fd, reader->input.size, reader->options.prefers_views);
        if (!reader->mapping)
            return;
        section->gives_views = true;
    }
}

Blob reader_view(Reader *reader, int worker, int page, int y, int rows) {
    Shape shape = reader_section_of_page(reader, page)->info.shape;
    uint64_t position = reader->decoder->locate(reader, worker, page, y, rows);
    if (position == 0 || position % sample_size(shape.type) != 0)
        return (Blob){0};
    return mapping_hold(reader->mapping, position, shape_row_bytes(shape) * (size_t)rows);
}

void reader_end_view(Reader *reader, Blob view) {
    if (view.size > 0)
        mapping_release(reader->mapping, view);
}

bool reader_check_views(const Reader *reader, Error *error) {
    return mapping_check(reader->mapping, reader->input.name, error);
}

/* A whole stretch is resident for each worker's view, and so are the idle ones. */
size_t reader_view_memory(size_t workers) {
    return (workers + IDLE_STRETCHES) * MAPPED_STRETCH;
}
