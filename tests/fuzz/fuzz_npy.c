#include "support/grids.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    LoadedGrid loaded;
    load_npy_grid(&loaded, data, size);
    arena_free(&loaded.arena);
    return 0;
}
