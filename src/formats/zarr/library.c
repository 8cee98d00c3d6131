#include "formats/zarr/library.h"

#ifdef HAVE_ZARR

#ifdef LIBJANSSON_SONAME
LOADED_LIBRARY(jansson_library, Jansson, jansson_functions, EACH_JANSSON_FUNCTION, LIBJANSSON_SONAME,
               "Zarr stores");
#else
LINKED_LIBRARY(jansson_library, Jansson, jansson_functions, EACH_JANSSON_FUNCTION);
#endif

const Jansson *const jansson = &jansson_functions;

bool jansson_load(const char *file, Error *error) {
    return library_load(&jansson_library, file, "Zarr needs Jansson", error);
}

#ifdef LIBBLOSC_SONAME
LOADED_LIBRARY(blosc_library, Blosc, blosc_functions, EACH_BLOSC_FUNCTION, LIBBLOSC_SONAME,
               "Zarr stores packed with Blosc");
#else
LINKED_LIBRARY(blosc_library, Blosc, blosc_functions, EACH_BLOSC_FUNCTION);
#endif

const Blosc *const blosc = &blosc_functions;

bool blosc_load(const char *file, Error *error) {
    return library_load(&blosc_library, file, "its compression needs c-blosc", error);
}

const json_t *member_of(const json_t *object, const char *key) {
    return jansson->json_object_get(object, key);
}

const json_t *element_of(const json_t *array, size_t index) {
    return jansson->json_array_get(array, index);
}

size_t count_of(const json_t *array) {
    return jansson->json_array_size(array);
}

const char *string_of(const json_t *string) {
    return json_is_string(string) ? jansson->json_string_value(string) : "";
}

double number_of(const json_t *number, double otherwise) {
    return json_is_number(number) ? jansson->json_number_value(number) : otherwise;
}

#endif
