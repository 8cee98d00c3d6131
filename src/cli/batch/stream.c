#include "cli/batch/stream.h"

#include <unistd.h>

#include "base/paths.h"
#include "cli/batch/request.h"
#include "cli/batch/table_file.h"
#include "formats/frames.h"
#include "os/descriptor.h"

static bool check_names(const Jobs *jobs, Error *error) {
    if (jobs->count != 1 || !is_standard_stream(job_input(jobs, 0)))
        return fail(error, "--frames reads standard input alone; give - as the input");
    for (int slot = 0; slot < jobs->slot_count; slot++) {
        bool takes_all = slot == main_slot(jobs) && (jobs->naming == NAMING_NONE || jobs_share_table(jobs) ||
                                                     (jobs->path && is_standard_stream(jobs->path)));
        if (!takes_all && !slot_is_paged(jobs, slot))
            return fail(error,
                        "--frames writes many images: give -o -, or put {page} in -O's name and each save's");
    }
    return true;
}

/* Standard input becomes a spool that holds one frame at a time, so each is read as any file is. */
static bool next_frame(InputFile *stream, Error *error) {
    if (ftruncate(STDIN_FILENO, 0) != 0 || lseek(STDIN_FILENO, 0, SEEK_SET) != 0)
        return fail_spool(error, stream->name);
    return frame_copy(stream, STDIN_FILENO, error) &&
           (lseek(STDIN_FILENO, 0, SEEK_SET) == 0 || fail_spool(error, stream->name));
}

/* A bad frame ends the stream, since a gap would put all later ones out of step. */
static bool run_frames(const Jobs *jobs, InputFile *stream, TableFile *rows, Error *error) {
    bool all_pass = true;
    int frame = 0;
    for (; next_frame(stream, error); frame++) {
        Table table = {0};
        if (job_run(jobs, 0,
                    (Request){.table = &table,
                              .threads = jobs->options->threads,
                              .is_frame = true,
                              .first_page = frame},
                    error) &&
            rows)
            table_file_append(rows, job_input(jobs, 0), &table, error);
        free(table.cells.data);
        if (error->failed)
            break;
        if (table.verdict.failed)
            report("%s", table.verdict.message);
        all_pass &= !table.verdict.failed;
    }
    if (frame == 0 && !error->failed)
        fail(error, "%s: the stream is empty", stream->name);
    else if (error->failed)
        report("frame %d, counted from 0, failed:", frame);
    return all_pass && !error->failed;
}

Status stream_run(const Jobs *jobs) {
    Error error = {0};
    if (!check_names(jobs, &error)) {
        report("%s", error.message);
        return STATUS_BAD_COMMAND;
    }
    InputFile stream;
    int spool = input_open(&stream, "-", &error) ? spool_open() : -1;
    if (spool < 0 || dup2(spool, STDIN_FILENO) < 0)
        fail_spool(&error, stream.name);
    TableFile *rows =
        jobs->has_table ? table_file_open(jobs->path, jobs->options->given[OPTION_JSON], 1, &error) : NULL;
    bool succeeded = !error.failed && run_frames(jobs, &stream, rows, &error);
    succeeded &= !rows || table_file_close(rows, false, &error);
    if (error.failed)
        report("%s", error.message);
    input_close(&stream);
    return succeeded ? STATUS_DONE : STATUS_FILE_FAILED;
}
