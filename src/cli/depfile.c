#include "cli/depfile.h"

#include "cli/make_rules.h"
#include "cli/names.h"

static void put_rule(Rules *rules, const Tasks *tasks, int task, const char *output) {
    rules_target(rules, output);
    const char *source;
    for (int i = 0; (source = task_source(tasks, task, i)); i++)
        if (!is_standard_stream(source) && strcmp(source, output) != 0)
            rules_prerequisite(rules, source);
    rules_end_line(rules);
}

/* These let make go on when a file has been deleted. As with gcc, a rule's first source gets none. */
static void put_phony_targets(Rules *rules, const Tasks *tasks) {
    const char *source;
    for (int i = !tasks->options->given[OPTION_STACK]; tasks->count && (source = task_source(tasks, 0, i));
         i++)
        if (!is_standard_stream(source)) {
            rules_end_line(rules);
            rules_target(rules, source);
            rules_end_line(rules);
        }
}

static bool put_rules(const Tasks *tasks, const char *path, Error *error) {
    Rules rules;
    if (!rules_open(&rules, path, error))
        return false;
    for (int task = 0; task < tasks->count && !error->failed; task++) {
        OutputCursor output = {.task = task};
        while (in_shard(tasks->options, task) && task_next_output(tasks, &output, error))
            if (!is_standard_stream(output.name))
                put_rule(&rules, tasks, task, output.name);
    }
    put_phony_targets(&rules, tasks);
    return rules_close(&rules);
}

bool depfile_check(const Tasks *tasks, Error *error) {
    const char *output = tasks->options->text[OPTION_OUTPUT];
    if (output && is_standard_stream(output))
        return fail(error, "--depfile needs an output with a name, not -o -");
    return put_rules(tasks, NULL, error);
}

bool depfile_write(const Tasks *tasks, Error *error) {
    return put_rules(tasks, tasks->options->text[OPTION_DEPFILE], error);
}
