#include "base/paths.h"

#include <strings.h>

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

bool path_is_below(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/';
}

Span path_stem(const char *path) {
    const char *dot = strrchr(path_base(path), '.');
    return dot ? (Span){path, dot} : span_of(path);
}

Span path_directory(const char *path) {
    const char *end = path_base(path);
    while (end > path + 1 && end[-1] == '/')
        end--;
    return end > path ? (Span){path, end} : span_of(".");
}

char *path_in_directory(const char *directory, const char *path) {
    return text_printed("%s%s%s", directory, *path_base(directory) ? "/" : "", path_base(path));
}
