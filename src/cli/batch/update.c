#include "cli/batch/update.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/paths.h"
#include "os/folder.h"
#include "os/identity.h"
#include "pipeline/meaning.h"

/* The digest of one output's sources, in the making. */
typedef struct {
    Digest digest;
    char *home; /* the output's folder, resolved, with a slash at its end; NULL once memory has run out */
} Sources;

static Sources sources_start(const Update *update, const char *output) {
    Span folder = path_directory(output);
    char *typed = strndup(folder.at, span_length(folder)), *resolved = typed ? file_resolved(typed) : NULL;
    Sources sources = {update->command, resolved ? path_in_directory(resolved, "") : NULL};
    free(typed);
    free(resolved);
    return sources;
}

/* A file counts by the way to it from the output's folder. That stays the same when the command is typed
 * elsewhere, or when the whole tree is moved or mounted elsewhere. */
static void add_way(Digest *digest, const char *home, const char *resolved) {
    size_t shared = 0, steps_up = 0;
    for (size_t i = 0; home[i] && home[i] == resolved[i]; i++)
        if (home[i] == '/')
            shared = i + 1;
    for (const char *at = home + shared; *at; at++)
        steps_up += *at == '/';
    digest_add(digest, steps_up);
    digest_add_text(digest, resolved + shared);
}

/* Its size counts too, which tells of most files that were swapped for older ones. */
static void add_file(Sources *sources, const char *path) {
    struct stat status;
    if (!sources->home || is_standard_stream(path) || stat(path, &status) != 0 ||
        !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))) {
        digest_add_text(&sources->digest, path);
        return;
    }
    digest_add(&sources->digest, S_ISDIR(status.st_mode) ? 0 : (uint64_t)status.st_size);
    char *resolved = file_resolved(path);
    if (resolved) {
        add_way(&sources->digest, sources->home, resolved);
    } else {
        free(sources->home);
        sources->home = NULL;
    }
    free(resolved);
}

static void add_own_files(Sources *sources, const Jobs *jobs, int job) {
    for (int i = 0; i < job_input_count(jobs) + jobs->pipeline->load_count; i++)
        add_file(sources, job_source(jobs, job, i));
    /* A table's rows spell the name as it was typed. */
    if (jobs->has_table)
        digest_add_text(&sources->digest, job_input(jobs, job));
}

/* The script and the list are left out: what they say is in the digest already. */
static bool sources_finish(Sources *sources, const Pipeline *pipeline, Stamp *stamp, Error *error) {
    for (int i = 0; i < pipeline->read_count; i++)
        add_file(sources, pipeline->reads[i]);
    if (!sources->home)
        return fail_memory(error);
    free(sources->home);
    snprintf(stamp->text, sizeof stamp->text, "%016" PRIx64, sources->digest.state);
    return true;
}

bool update_init(Update *update, const Jobs *jobs, Error *error) {
    const Options *options = jobs->options;
    *update = (Update){jobs};
    digest_add_pipeline(&update->command, jobs->pipeline);
    /* The options are summed, so that a release may list them in another order. */
    uint64_t sum = 0;
    for (int id = 0; id < OPTION_COUNT; id++) {
        if (!options->given[id] || option_table[id].keeps_bytes)
            continue;
        Digest own = {0};
        digest_add_text(&own, option_table[id].name);
        digest_add_text(&own, options->text[id] ? options->text[id] : "");
        sum += own.state;
    }
    digest_add(&update->command, sum);
    if (!jobs_share_table(jobs))
        return true;
    Sources sources = sources_start(update, jobs->path);
    for (int job = 0; job < jobs->count; job++)
        if (job_is_in_shard(jobs, job))
            add_own_files(&sources, jobs, job);
    return sources_finish(&sources, jobs->pipeline, &update->table_stamp, error);
}

bool update_stamp(const Update *update, int job, Stamp *stamp, Error *error) {
    char *first_output = job_output(update->jobs, job, 0, 0, error);
    if (!first_output)
        return false;
    Sources sources = sources_start(update, first_output);
    free(first_output);
    add_own_files(&sources, update->jobs, job);
    return sources_finish(&sources, update->jobs->pipeline, stamp, error);
}

/* A store's own folder changes last when it is made. */
static bool made_at(const char *output, Moment *time) {
    struct stat status;
    if (is_standard_stream(output) || stat(output, &status) != 0)
        return false;
    *time = moment_of(&status, WHEN_MODIFIED);
    return S_ISREG(status.st_mode) ? status.st_size > 0 : folder_is_zarr(output);
}

/* False if some source has no time to go by. */
static bool find_newest_source(const Jobs *jobs, int job, Moment *newest) {
    const char *source;
    for (int i = 0; (source = job_source(jobs, job, i)); i++) {
        Moment time;
        if (is_standard_stream(source) || !newest_moment(source, WHEN_MODIFIED, &time))
            return false;
        *newest = moment_later(*newest, time);
    }
    return true;
}

static bool output_is_fresh(Update *update, const char *output, Moment newest, const Stamp *wanted) {
    Moment time;
    if (!made_at(output, &time) || time <= newest)
        return false;
    Stamp found;
    if (!stamp_read(output, &found) && !update->has_warned) {
        update->has_warned = true;
        warning(&update->jobs->options->write.warnings,
                "%s: its file system has no extended attributes, so -u goes by time alone; after changing "
                "the command, run it once without -u",
                output);
    }
    return !*found.text || strcmp(found.text, wanted->text) == 0;
}

bool update_is_fresh(Update *update, int job, Error *error) {
    const Jobs *jobs = update->jobs;
    Moment newest = LONG_AGO;
    Stamp own;
    if (!find_newest_source(jobs, job, &newest) || !update_stamp(update, job, &own, error))
        return false;
    OutputCursor output = {.job = job};
    bool is_fresh = false; /* a job without outputs has nothing that could be */
    while (job_next_output(jobs, &output, error)) {
        bool is_shared = output.slot == main_slot(jobs) && jobs_share_table(jobs);
        is_fresh = output_is_fresh(update, output.name, newest, is_shared ? &update->table_stamp : &own);
        if (!is_fresh)
            break;
    }
    free(output.name);
    return is_fresh && !error->failed;
}
