#include "engine/buffers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

/* One block, handed out from its start as bands are first wanted, so that spare ones cost no real memory.
 * Huge pages spare it thousands of faults, which on a quick job outweigh the filtering. */
bool buffers_open(Buffers *buffers, const Plan *plan) {
    size_t alignment = plan->buffer_bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    size_t bytes = size_round_up(plan->buffer_bytes, alignment);
    *buffers = (Buffers){.block = aligned_alloc(alignment, bytes),
                         .pools = calloc((size_t)plan->pool_count + 1, sizeof(PoolState))};
    if (!buffers->block || !buffers->pools)
        return false;
#ifdef MADV_HUGEPAGE
    if (alignment == HUGE_PAGE)
        madvise(buffers->block, bytes, MADV_HUGEPAGE);
#endif
    buffers->unused = buffers_workspace(buffers, plan, plan->threads);
    return true;
}

void buffers_close(Buffers *buffers) {
    free(buffers->block);
    free(buffers->pools);
}

char *buffers_workspace(const Buffers *buffers, const Plan *plan, int thread) {
    return buffers->block + thread * plan->workspace_bytes;
}

char *buffers_take(Buffers *buffers, const Plan *plan, int pool) {
    char *band = buffers->pools[pool].free;
    if (band) {
        memcpy(&buffers->pools[pool].free, band, sizeof(char *));
        return band;
    }
    band = buffers->unused;
    buffers->unused += plan->pools[pool].bytes;
    return band;
}

void buffers_give(Buffers *buffers, int pool, char *band) {
    memcpy(band, &buffers->pools[pool].free, sizeof(char *));
    buffers->pools[pool].free = band;
}
