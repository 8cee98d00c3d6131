#include "cli/batch/table_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "cli/table_text.h"
#include "os/output_file.h"

/* One job's text, which starts with a header. */
typedef struct {
    bool is_in;
    char *text;
    size_t header_size, size;
} Part;

struct TableFile {
    const char *path;
    TableStyle style;
    pthread_mutex_t lock;
    OutputFile *output; /* opened for the first rows */
    bool has_header;
    Error error;
    int count, written;
    Part parts[];
};

static bool names_json(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (strcasecmp(dot, ".json") == 0 || strcasecmp(dot, ".jsonl") == 0 ||
                   strcasecmp(dot, ".ndjson") == 0);
}

TableFile *table_file_open(const char *path, bool json, int job_count, Error *error) {
    TableFile *file = calloc(1, sizeof *file + job_count * sizeof(Part));
    if (!file) {
        fail_memory(error);
        return NULL;
    }
    file->path = path;
    file->style = json || names_json(path)                            ? TABLE_JSON
                  : is_standard_stream(path) && isatty(STDOUT_FILENO) ? TABLE_CSV_ON_A_TERMINAL
                                                                      : TABLE_CSV;
    file->count = job_count;
    pthread_mutex_init(&file->lock, NULL);
    return file;
}

static bool print_part(Part *part, const char *input, const Table *table, TableStyle style) {
    FILE *out = open_memstream(&part->text, &part->size);
    if (!out)
        return false;
    put_table_header(out, table, style);
    part->header_size = (size_t)ftell(out);
    bool printed = put_table_rows(out, table, input, style);
    return fclose(out) == 0 && printed;
}

static void write_part(TableFile *file, Part *part) {
    size_t skipped = file->has_header ? part->header_size : 0;
    file->has_header |= part->text != NULL;
    if (part->text && !file->error.failed &&
        (file->output || (file->output = output_open(file->path, false, &file->error))))
        output_append(file->output, part->text + skipped, part->size - skipped, &file->error);
    free(part->text);
}

void table_file_add(TableFile *file, int position, const char *input, const Table *table) {
    Part part = {.is_in = true};
    bool printed = !table || print_part(&part, input, table, file->style);
    pthread_mutex_lock(&file->lock);
    if (!printed)
        fail(&file->error, "%s: out of memory", output_title(file->path));
    file->parts[position] = part;
    while (file->written < file->count && file->parts[file->written].is_in)
        write_part(file, &file->parts[file->written++]);
    pthread_mutex_unlock(&file->lock);
}

bool table_file_append(TableFile *file, const char *input, const Table *table, Error *error) {
    file->written = 0;
    table_file_add(file, 0, input, table);
    if (is_standard_stream(file->path) && !file->error.failed && output_commit(file->output, &file->error)) {
        output_close(file->output);
        file->output = NULL;
    }
    return !file->error.failed || fail_like(error, &file->error);
}

bool table_file_close(TableFile *file, bool looks_stale, Error *error) {
    if (file->count == 0)
        file->output = output_open(file->path, false, &file->error);
    bool is_written = file->output && !file->error.failed && output_commit(file->output, &file->error);
    if (is_written && looks_stale && !is_standard_stream(file->path))
        utimensat(AT_FDCWD, file->path, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, {.tv_sec = 1}}, 0);
    bool succeeded = !file->error.failed || fail_like(error, &file->error);
    output_close(file->output);
    pthread_mutex_destroy(&file->lock);
    free(file);
    return succeeded;
}
