#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/sizes.h"

enum { ALIGNMENT = 64 };

/* A block an allocation, so that AddressSanitizer sees overruns. */
struct ArenaBlock {
    struct ArenaBlock *older;
    size_t bytes;
};

static void *content_of(struct ArenaBlock *block) {
    char *start = (char *)(block + 1);
    return start + (-(uintptr_t)start & (ALIGNMENT - 1));
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes = size_add(size_mul(count, size), sizeof(struct ArenaBlock) + ALIGNMENT);
    struct ArenaBlock *block = bytes < PTRDIFF_MAX ? calloc(1, bytes) : NULL;
    if (!block)
        return NULL;
    *block = (struct ArenaBlock){arena->newest, bytes};
    arena->newest = block;
    arena->bytes += bytes;
    return content_of(block);
}

void arena_discard(Arena *arena, const void *memory) {
    struct ArenaBlock **link = &arena->newest;
    while (content_of(*link) != memory)
        link = &(*link)->older;
    struct ArenaBlock *block = *link;
    *link = block->older;
    arena->bytes -= block->bytes;
    free(block);
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    char *copy = arena_alloc(arena, size_add(length, 1), 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

void arena_rewind(Arena *arena, Arena earlier) {
    while (arena->newest != earlier.newest) {
        struct ArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->bytes = earlier.bytes;
}

void arena_free(Arena *arena) {
    arena_rewind(arena, (Arena){0});
}
