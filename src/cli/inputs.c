#include "cli/inputs.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "formats/format.h"

enum { MOST_LIST_MEGABYTES = 1024 };

static bool read_list(const char *path, char **text, size_t *length, Error *error) {
    FILE *file = is_standard_stream(path) ? stdin : fopen(path, "rb");
    if (!file)
        return fail_errno(error, path);
    *text = read_text(file, input_title(path), MOST_LIST_MEGABYTES, true, length, error);
    if (file != stdin)
        fclose(file);
    return *text != NULL;
}

/* Editors hide the blanks at a line's end, so those count only where a file really has them in its name. */
static void drop_stray_blanks(char *name, size_t length) {
    Span trimmed = span_trimmed((Span){name, name + length});
    size_t kept = span_empty(trimmed) ? 0 : (size_t)(trimmed.end - name);
    if (kept < length && (kept == 0 || access(name, F_OK) != 0))
        memset(name + kept, 0, length - kept);
}

/* Turns line ends, lines of blanks and a byte-order mark, into the NULs that -0 would have. */
static bool split_lines(const char *path, char *text, size_t length, Error *error) {
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0)
        return fail(error, "%s: the list is UTF-16; save it as UTF-8", path);
    if (strlen(text) < length)
        return fail(error, "%s: the list holds NUL bytes; add -0 if they separate the names", path);
    Span rest = {text, text + length};
    if (take(&rest, "\ufeff"))
        memset(text, 0, (size_t)(rest.at - text));
    while (!span_empty(rest)) {
        Span line = take_line(&rest);
        take_line_break(&rest);
        char *name = text + (line.at - text);
        memset(name + span_length(line), 0, (size_t)(rest.at - line.end));
        drop_stray_blanks(name, span_length(line));
    }
    return true;
}

/* With NULL for `names`, only counts. */
static int collect_names(const char *text, size_t length, const char **names) {
    int count = 0;
    for (size_t at = 0; at < length; at += strlen(text + at) + 1) {
        if (text[at] && names)
            names[count] = text + at;
        count += text[at] != '\0';
    }
    return count;
}

static bool reads_standard_input_once(const Inputs *inputs, const Options *options, Error *error) {
    const char *list = options->text[OPTION_FILES_FROM];
    int readers = list && is_standard_stream(list);
    for (int i = 0; i < inputs->count; i++)
        readers += is_standard_stream(inputs->names[i]);
    return readers <= 1 || fail(error, "standard input (-) can be read only once");
}

/* Shells complete a store's name with a slash, which would leave it no base name to give an output. */
static bool drop_last_slashes(Inputs *inputs, Error *error) {
    for (const char **name = inputs->names; *name; name++) {
        size_t length = strlen(*name);
        while (length > 1 && (*name)[length - 1] == '/')
            length--;
        if ((*name)[length] && folder_is_zarr(*name) &&
            !(*name = arena_text(&inputs->shortened, *name, length)))
            return fail_memory(error);
    }
    return true;
}

bool inputs_gather(Inputs *inputs, const Options *options, int skipped, Error *error) {
    const char *list = options->text[OPTION_FILES_FROM];
    int typed = options->operand_count - skipped;
    size_t length = 0;
    *inputs = (Inputs){0};
    if (!list && options->given[OPTION_NULL])
        return fail(error, "-0 goes with --files-from; for standard input, write --files-from - -0");
    if (!list && typed == 0)
        return fail(error, "no input file");
    if (list && !read_list(list, &inputs->listed, &length, error))
        return false;
    if (list && !options->given[OPTION_NULL] && !split_lines(list, inputs->listed, length, error))
        return false;
    int count = typed + collect_names(inputs->listed, length, NULL);
    inputs->names = calloc((size_t)count + 1, sizeof *inputs->names);
    if (!inputs->names)
        return fail_memory(error);
    memcpy(inputs->names, options->operands + skipped, (size_t)typed * sizeof *inputs->names);
    collect_names(inputs->listed, length, inputs->names + typed);
    inputs->count = count;
    return drop_last_slashes(inputs, error) && reads_standard_input_once(inputs, options, error);
}

void inputs_free(Inputs *inputs) {
    free(inputs->names);
    free(inputs->listed);
    arena_free(&inputs->shortened);
}
