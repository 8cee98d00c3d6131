#include "cli/make/depfile.h"

#include "base/paths.h"
#include "cli/make/rules.h"

static void put_rule(Rules *rules, const Jobs *jobs, int job, const char *output) {
    rules_target(rules, output);
    const char *source;
    for (int i = 0; (source = job_source(jobs, job, i)); i++)
        if (!is_standard_stream(source) && strcmp(source, output) != 0)
            rules_prerequisite(rules, source);
    rules_end_line(rules);
}

static void put_phony_target(Rules *rules, const char *source) {
    if (is_standard_stream(source))
        return;
    rules_end_line(rules);
    rules_target(rules, source);
    rules_end_line(rules);
}

/* These let make go on when a file has been deleted. As with gcc, a rule's first source gets none. */
static void put_phony_targets(Rules *rules, const Jobs *jobs) {
    const char *source;
    for (int i = !jobs->options->given[OPTION_STACK]; jobs->count && (source = job_source(jobs, 0, i)); i++)
        put_phony_target(rules, source);
    for (int i = jobs->pipeline->load_count; jobs->count && jobs->loads[i]; i++)
        if (strcmp(jobs->loads[i], jobs->loads[i % jobs->pipeline->load_count]) != 0)
            put_phony_target(rules, jobs->loads[i]);
}

static bool put_rules(const Jobs *jobs, const char *path, Error *error) {
    Rules rules;
    if (!rules_open(&rules, path, error))
        return false;
    for (int job = 0; job < jobs->count && !error->failed; job++) {
        OutputCursor output = {.job = job};
        while (job_is_in_shard(jobs, job) && job_next_output(jobs, &output, error))
            if (!is_standard_stream(output.name))
                put_rule(&rules, jobs, job, output.name);
    }
    put_phony_targets(&rules, jobs);
    return rules_close(&rules);
}

bool depfile_check(const Jobs *jobs, Error *error) {
    if (jobs->path && is_standard_stream(jobs->path))
        return fail(error, "--depfile needs an output with a name, not -o -");
    return put_rules(jobs, NULL, error);
}

bool depfile_write(const Jobs *jobs, Error *error) {
    return put_rules(jobs, jobs->options->text[OPTION_DEPFILE], error);
}
