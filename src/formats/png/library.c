#include "formats/png/library.h"

#ifdef LIBPNG_SONAME
LOADED_LIBRARY(library, Libpng, functions, EACH_LIBPNG_FUNCTION, LIBPNG_SONAME, "reading PNG files");
#else
LINKED_LIBRARY(library, Libpng, functions, EACH_LIBPNG_FUNCTION);
#endif

const Libpng *const libpng = &functions;

bool libpng_load(const char *file, Error *error) {
    return library_load(&library, file, "PNG needs libpng", error);
}
