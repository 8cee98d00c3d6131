#include "pipeline/pipeline.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SCRIPT_MEGABYTES = 16 };

static bool parse_script(Pipeline *pipeline, const char *path, Span text, Variables variables,
                         const ReadOptions *options, Error *error) {
    if (memchr(text.at, 0, span_length(text)))
        return fail(error, "%s: not UTF-8 text; save the script as UTF-8", path);
    /* The file behind /dev/stdin or <(...) has no directory that its author could have meant. */
    bool is_descriptor = strcmp(path, "/dev/stdin") == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
                         strncmp(path, "/proc/self/fd/", 14) == 0;
    const char *slash = is_descriptor ? NULL : strrchr(path, '/');
    char *directory = slash ? strndup(path, (size_t)(slash - path) + 1) : NULL;
    if (slash && !directory)
        return fail_memory(error);
    take(&text, "\ufeff");
    bool parsed = pipeline_parse(pipeline, text.at, span_length(text), directory, variables, options, error);
    free(directory);
    return parsed;
}

bool pipeline_load(Pipeline *pipeline, const char *path, Variables variables, const ReadOptions *options,
                   Error *error) {
    *pipeline = (Pipeline){.text = ""};
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail_errno(error, path);
    size_t length;
    char *text = read_text(file, path, MOST_SCRIPT_MEGABYTES, false, &length, error);
    fclose(file);
    bool parsed =
        text && parse_script(pipeline, path, (Span){text, text + length}, variables, options, error);
    free(text);
    return parsed;
}

void pipeline_free(Pipeline *pipeline) {
    arena_free(&pipeline->arena);
    *pipeline = (Pipeline){0};
}
