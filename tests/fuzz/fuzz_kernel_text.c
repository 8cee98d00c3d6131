#include "support/grids.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    for (HeaderChoice header = HEADER_UNSAID; header <= HEADER_YES; header++) {
        LoadedGrid loaded;
        load_text_grid(&loaded, "k.txt", header, (Span){(const char *)data, (const char *)data + size});
        arena_free(&loaded.arena);
    }
    return 0;
}
