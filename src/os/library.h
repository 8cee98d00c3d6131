/* Libraries that take longer to load than a small image takes to filter, and so are loaded at first need.
 *
 * A user lists the functions in a macro, EACH(X), and calls them through a struct that LIBRARY_MEMBER makes
 * from it. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "base/sizes.h"

typedef struct {
    const char *file; /* NULL if it is linked in */
    const char *const *names;
    size_t count;
    void *functions; /* a struct of `count` pointers */
    atomic_bool tried;
    char failure[256];
} Library;

#define LIBRARY_MEMBER(function) __typeof__(function) *(function);
/* A header may define a function's name as another, as zlib's does for large files, so it is expanded. */
#define LIBRARY_QUOTED(text) #text
#define LIBRARY_NAME(function) LIBRARY_QUOTED(function),
#define LIBRARY_ADDRESS(function) function,

#define LINKED_LIBRARY(library, Functions, functions, EACH)                                                  \
    static Functions functions = {EACH(LIBRARY_ADDRESS)};                                                    \
    static Library library = {NULL}

/* The note tells packagers of the dependency, in the form that systemd defines. */
#define LOADED_LIBRARY(library, Functions, functions, EACH, file, purpose)                                   \
    LIBRARY_NOTE(library##_note, "[{\"soname\":[\"" file "\"],\"description\":\"" purpose "\"}]")            \
    static Functions functions;                                                                              \
    static const char *const library##_names[] = {EACH(LIBRARY_NAME)};                                       \
    static Library library = {file, library##_names, COUNT_OF(library##_names), &(functions)}

#ifdef __ELF__
#define LIBRARY_NOTE(name, json)                                                                             \
    __attribute__((used, section(".note.dlopen"), aligned(4))) static const struct {                         \
        uint32_t owner_size, text_size, type;                                                                \
        char owner[4], text[(sizeof(json) + 3) / 4 * 4];                                                     \
    }(name) = {4, sizeof(json), 0x407c0c0a, "FDO", json};
#else
#define LIBRARY_NOTE(name, json)
#endif

/* From any thread, any number of times. Fails with "FILE: NEED: " and the cause. */
bool library_load(Library *library, const char *file, const char *need, Error *error);
