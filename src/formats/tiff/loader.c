#include "formats/tiff/loader.h"

#ifdef LIBTIFF_SONAME
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

Libtiff libtiff;
static char failure[256];

static void load(void) {
    void *library = dlopen(LIBTIFF_SONAME, RTLD_LAZY);
    bool found = library;
#define FIND(name) found = found && (*(void **)&libtiff.name = dlsym(library, "TIFF" #name));
    EACH_LIBTIFF_FUNCTION(FIND)
    if (!found)
        snprintf(failure, sizeof failure, "%s", dlerror());
}

bool libtiff_load(const char *file, Error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return !failure[0] || fail(error, "%s: its compression needs libtiff: %s", file, failure);
}

#else /* it is linked in */
#define ADDRESS(name) TIFF##name,
Libtiff libtiff = {EACH_LIBTIFF_FUNCTION(ADDRESS)};

bool libtiff_load(const char *file, Error *error) {
    (void)file, (void)error;
    return true;
}
#endif
