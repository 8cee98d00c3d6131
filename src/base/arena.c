#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

enum { ALIGNMENT = 64 };

/* A block an allocation, so that AddressSanitizer sees overruns. */
struct ArenaBlock {
    struct ArenaBlock *older;
};

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes = size_add(size_mul(count, size), sizeof(struct ArenaBlock) + ALIGNMENT);
    struct ArenaBlock *block = bytes < PTRDIFF_MAX ? calloc(1, bytes) : NULL;
    if (!block)
        return NULL;
    block->older = arena->newest;
    arena->newest = block;
    arena->bytes += bytes;
    char *start = (char *)(block + 1);
    return start + (-(uintptr_t)start & (ALIGNMENT - 1));
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    char *copy = arena_alloc(arena, size_add(length, 1), 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        struct ArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->bytes = 0;
}
