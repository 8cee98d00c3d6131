#include "formats/tiff/blocks.h"

#include "base/sizes.h"

int tiff_block_rows(const TiffPage *page, uint64_t block) {
    if (page->tiled)
        return page->block_rows;
    int top = (int)(block % page->blocks_down) * page->block_rows;
    return int_min(page->block_rows, page->info.shape.height - top);
}

static bool load_window(const TiffFile *file, const TiffPage *page, TiffBlockIndex *table, uint64_t block,
                        size_t most, Error *error) {
    uint64_t listed =
        page->sizes.count ? size_min(page->offsets.count, page->sizes.count) : page->offsets.count;
    size_t count = size_min(most, listed - block);
    table->count = 0;
    if (!tiff_read_integers(file, &page->offsets, block, count, table->offsets, error) ||
        (page->sizes.count && !tiff_read_integers(file, &page->sizes, block, count, table->sizes, error)))
        return false;
    table->first = block;
    table->count = count;
    return true;
}

bool tiff_locate_block(const TiffFile *file, const TiffPage *page, TiffBlockIndex *table, uint64_t block,
                       TiffExtent *extent, Error *error) {
    /* Planes take turns, so a wide window would be loaded again at each. */
    size_t most = page->planes > 1 ? size_min(page->blocks_across, TIFF_INDEX_WINDOW) : TIFF_INDEX_WINDOW;
    if (block - table->first >= table->count && !load_window(file, page, table, block, most, error))
        return false;
    uint64_t position = table->offsets[block - table->first];
    uint64_t rest = file->input->size - size_min(position, file->input->size);
    extent->position = position ? size_add(position, page->shift) : 0;
    extent->size = page->sizes.count ? table->sizes[block - table->first] : size_max(rest, 1);
    if (page->decoding == DECODE_RAW) {
        size_t whole = size_mul(page->row_bytes, tiff_block_rows(page, block));
        extent->size = page->sizes.count ? size_min(extent->size, whole) : whole;
    }
    return true;
}

bool tiff_locate_page(const TiffFile *file, const TiffPage *page, TiffExtent *extent, Error *error) {
    TiffBlockIndex table;
    TiffExtent last;
    table.first = table.count = 0;
    if (!tiff_locate_block(file, page, &table, 0, extent, error) ||
        !tiff_locate_block(file, page, &table, tiff_block_count(page) - 1, &last, error))
        return false;
    uint64_t end = size_max(size_add(extent->position, extent->size), size_add(last.position, last.size));
    extent->size = end - extent->position;
    return true;
}
