/* Many allocations with one lifetime. */
#pragma once

#include <stddef.h>

/* Start from {0}. Not for several threads at once. */
typedef struct {
    struct ArenaBlock *newest;
    size_t bytes;
} Arena;

/* Zeroed and aligned for any vector; NULL when memory runs out or the size overflows. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
char *arena_text(Arena *arena, const char *text, size_t length);
void arena_discard(Arena *arena, const void *memory); /* one allocation; quickest for a recent one */
void arena_rewind(Arena *arena, Arena earlier);       /* frees all since that copy of it was taken */
void arena_free(Arena *arena);
