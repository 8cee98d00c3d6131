#include "cli/batch/names.h"

#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

enum { MAX_LINKS = 40 };

typedef enum { WHOLE, STEM, BASE, DIRECTORY, BASE_STEM, PAGE, NO_PLACEHOLDER } Placeholder;
static const char *const placeholders[] = {"{}", "{.}", "{/}", "{//}", "{/.}", "{page}"};

typedef struct {
    const char *start;
    int length;
} Part;

static char *joined(const char *format, ...) PRINTF_LIKE(1, 2);
static char *joined(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

static const char *base_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static Part directory_of(const char *path) {
    int length = (int)(base_of(path) - path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length ? (Part){path, length} : (Part){".", 1};
}

char *name_in_directory(const char *directory, const char *input) {
    return joined("%s%s%s", directory, *base_of(directory) ? "/" : "", base_of(input));
}

static Placeholder placeholder_at(const char *text) {
    int kind = 0;
    while (kind < NO_PLACEHOLDER && strncmp(text, placeholders[kind], strlen(placeholders[kind])) != 0)
        kind++;
    return (Placeholder)kind;
}

static Part part_of(const char *input, Placeholder kind) {
    if (kind == DIRECTORY)
        return directory_of(input);
    const char *start = kind == BASE || kind == BASE_STEM ? base_of(input) : input;
    const char *dot = kind == STEM || kind == BASE_STEM ? strrchr(base_of(input), '.') : NULL;
    return (Part){start, (int)(dot ? (size_t)(dot - start) : strlen(start))};
}

/* Returns the length, and with NULL for `name` only measures. */
static size_t expand_into(char *name, const char *template, const char *input, const char *page) {
    size_t length = 0;
    while (*template) {
        Placeholder kind = placeholder_at(template);
        Part part = kind == NO_PLACEHOLDER ? (Part){template, 1}
                    : kind == PAGE         ? part_of(page, WHOLE)
                                           : part_of(input, kind);
        if (name)
            memcpy(name + length, part.start, (size_t)part.length);
        length += (size_t)part.length;
        template += kind == NO_PLACEHOLDER ? 1 : strlen(placeholders[kind]);
    }
    return length;
}

char *template_expand(const char *template, const char *input, int page) {
    char number[16];
    snprintf(number, sizeof number, "%04d", page);
    char *name = calloc(expand_into(NULL, template, input, number) + 1, 1);
    if (name)
        expand_into(name, template, input, number);
    return name;
}

bool template_uses_input(const char *template) {
    for (; *template; template ++)
        if (placeholder_at(template) < PAGE)
            return true;
    return false;
}

bool template_uses_page(const char *template) {
    return strstr(template, placeholders[PAGE]) != NULL;
}

const char *template_stray_braces(const char *template, int *length) {
    for (const char *at = template; (at = strchr(at, '{')); at++) {
        *length = (int)strcspn(at + 1, "{}") + 2;
        if (at[*length - 1] == '}' && placeholder_at(at) == NO_PLACEHOLDER)
            return at;
    }
    return NULL;
}

static char *resolve(const char *path, int *links_left);

static char *resolve_part(Part path, int *links_left) {
    char *copy = strndup(path.start, (size_t)path.length);
    char *resolved = copy ? resolve(copy, links_left) : NULL;
    free(copy);
    return resolved;
}

/* `directory` is resolved already. */
static char *resolve_entry(const char *directory, const char *entry, int *links_left) {
    if (!*entry || strcmp(entry, ".") == 0)
        return strdup(directory);
    if (strcmp(entry, "..") == 0)
        return strndup(directory_of(directory).start, (size_t)directory_of(directory).length);
    char target[PATH_MAX], *path = name_in_directory(directory, entry);
    ssize_t length = path ? readlink(path, target, sizeof target) : -1;
    if (length <= 0 || --*links_left < 0)
        return path;
    free(path);
    path = joined("%s/%.*s", *target == '/' ? "" : directory, (int)length, target);
    char *resolved = path ? resolve(path, links_left) : NULL;
    free(path);
    return resolved;
}

/* As realpath(), but the path need not exist. */
static char *resolve(const char *path, int *links_left) {
    char *resolved = realpath(path, NULL);
    if (resolved)
        return resolved;
    if (strcmp(path, ".") == 0 || strcmp(path, "/") == 0 || strlen(path) >= PATH_MAX)
        return strdup(path);
    char *directory = resolve_part(directory_of(path), links_left);
    resolved = directory ? resolve_entry(directory, base_of(path), links_left) : NULL;
    free(directory);
    return resolved;
}

static char *inode_text(const struct stat *status, const char *rest) {
    return joined("%jx:%jx/%s", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino, rest);
}

/* Inodes see through bind mounts and file systems that ignore letter case, which paths do not. */
static bool has_own_inode(const char *path, struct stat *status) {
    return stat(path, status) == 0 && (status->st_nlink == 1 || S_ISDIR(status->st_mode));
}

/* The deepest part of `path` that an inode identifies, then the rest. Alters `path` for the while. */
static char *identity_of_resolved(char *path) {
    struct stat status;
    for (size_t end = strlen(path); end > 0; end--) {
        char after = path[end];
        if (after && after != '/')
            continue;
        path[end] = '\0';
        bool found = has_own_inode(path, &status);
        path[end] = after;
        if (found)
            return inode_text(&status, path + end);
    }
    return strdup(path);
}

char *file_identity(const char *path) {
    struct stat status;
    if (has_own_inode(path, &status))
        return inode_text(&status, "");
    char *resolved = resolve(path, &(int){MAX_LINKS});
    char *identity = resolved ? identity_of_resolved(resolved) : NULL;
    free(resolved);
    return identity;
}
