#include "os/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void load(Library *library) {
    void *handle = dlopen(library->file, RTLD_LAZY), *found = handle;
    for (size_t i = 0; found && i < library->count; i++) {
        found = dlsym(handle, library->names[i]);
        memcpy((char *)library->functions + i * sizeof found, &found, sizeof found);
    }
    if (!found)
        snprintf(library->failure, sizeof library->failure, "%s", dlerror());
}

bool library_load(Library *library, const char *file, const char *need, Error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (library->file && !library->tried) {
        pthread_mutex_lock(&lock);
        if (!library->tried)
            load(library);
        library->tried = true;
        pthread_mutex_unlock(&lock);
    }
    return !library->failure[0] || fail(error, "%s: %s: %s", file, need, library->failure);
}
