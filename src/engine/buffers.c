#include "engine/buffers.h"

#include <stdlib.h>
#include <string.h>

#include "base/poison.h"
#include "os/system.h"

/* One block, handed out from its start as bands are first wanted, so that spare ones cost no real memory.
 * Huge pages spare it thousands of faults, which on a quick job outweigh the filtering. */
bool buffers_open(Buffers *buffers, const Plan *plan) {
    size_t alignment = plan->buffer_bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE,
           count = (size_t)plan->threads;
    for (const Pool *pool = plan->pools; pool < plan->pools + plan->pool_count; pool++)
        count += (size_t)pool->needed + pool->spare;
    size_t bytes = size_round_up(plan->buffer_bytes + count * POISONED_GAP, alignment);
    *buffers = (Buffers){.block = aligned_alloc(alignment, bytes),
                         .pools = calloc((size_t)plan->pool_count + 1, sizeof(PoolState))};
    if (!buffers->block || !buffers->pools)
        return false;
    if (alignment == HUGE_PAGE)
        system_prefer_huge_pages(buffers->block, bytes);
    POISON(buffers->block, bytes);
    for (int thread = 0; thread < plan->threads; thread++)
        UNPOISON(buffers_workspace(buffers, plan, thread), plan->workspace_bytes);
    buffers->unused = buffers_workspace(buffers, plan, plan->threads);
    return true;
}

void buffers_close(Buffers *buffers) {
    free(buffers->block);
    free(buffers->pools);
}

char *buffers_workspace(const Buffers *buffers, const Plan *plan, int thread) {
    return buffers->block + thread * (plan->workspace_bytes + POISONED_GAP);
}

char *buffers_take(Buffers *buffers, const Plan *plan, int pool) {
    char *reused = buffers->pools[pool].free, *band = reused ? reused : buffers->unused;
    UNPOISON(band, plan->pools[pool].bytes);
    if (reused)
        memcpy(&buffers->pools[pool].free, band, sizeof(char *));
    else
        buffers->unused += plan->pools[pool].bytes + POISONED_GAP;
    return band;
}

void buffers_give(Buffers *buffers, const Plan *plan, int pool, char *band) {
    memcpy(band, &buffers->pools[pool].free, sizeof(char *));
    buffers->pools[pool].free = band;
    POISON(band, plan->pools[pool].bytes);
}
