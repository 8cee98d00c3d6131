#include "base/paths.h"

const char *path_base(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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
