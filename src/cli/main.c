#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/sizes.h"
#include "cli/batch/batch.h"
#include "cli/batch/stream.h"
#include "cli/explain.h"
#include "cli/help/help.h"
#include "cli/info.h"
#include "cli/make/jobserver.h"
#include "os/output_file.h"
#include "os/system.h"

static void clean_up_and_die(int number) {
    output_remove_temporaries();
    jobserver_abandon();
    signal(number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process is immune to the default action */
}

static void handle_signals(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    struct sigaction action = {.sa_handler = clean_up_and_die}, inherited;
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
    /* Ignored, these become errors from write(). */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* Otherwise an output could be opened as descriptor 2, and get the warnings. Using one still fails. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static Status refuse(const Error *error) {
    report("%s", error->message);
    return STATUS_BAD_COMMAND;
}

/* For the usual slips with the first operand. */
static void hint_at_usage(const Options *options) {
    const char *text = options->operands[0];
    if (access(text, F_OK) == 0)
        report("%s is a file: the pipeline comes first ('copy' only converts), or from a script with -f",
               text);
    else if (filter_named(text) && options->operand_count > 2 && access(options->operands[1], F_OK) != 0)
        report("the pipeline is one argument, so quote it: '%s %s'", text, options->operands[1]);
}

static bool read_pipeline(Pipeline *pipeline, const Options *options) {
    const char *script = options->text[OPTION_FILE], *text = options->operands[0];
    const ReadOptions *read = &options->build.read;
    Error error = {0};
    if (script ? pipeline_load(pipeline, script, read, &error)
               : pipeline_parse(pipeline, text, strlen(text), NULL, read, &error))
        return true;
    report_in_pipeline(&error, pipeline, script);
    if (!script)
        hint_at_usage(options);
    return false;
}

static bool open_device(Options *options, Error *error) {
    return !options->uses_device || (options->build.device = device_open(options->device, error));
}

static Status filter_inputs(Options *options, const Pipeline *pipeline) {
    Error error = {0};
    Inputs inputs = {0};
    Jobs jobs = {0};
    bool ready = options_agree(options, pipeline_last_filter(pipeline), &error) &&
                 inputs_gather(&inputs, options, !options->given[OPTION_FILE], &error) &&
                 jobs_init(&jobs, options, pipeline, &inputs, &error) && open_device(options, &error);
    Status status = !ready                          ? refuse(&error)
                    : options->given[OPTION_FRAMES] ? stream_run(&jobs)
                                                    : batch_run(&jobs);
    if (options->build.device && options->given[OPTION_VERBOSE] && !options->given[OPTION_EXPLAIN])
        explain_traffic(device_traffic(options->build.device));
    device_close(options->build.device);
    jobs_free(&jobs);
    inputs_free(&inputs);
    return status;
}

static Status filter(Options *options) {
    if (!options->given[OPTION_FILE] && options->operand_count == 0) {
        report("no pipeline; try imfilt 'gaussian 2' in.jpg -o out.png, or see imfilt --help");
        return STATUS_BAD_COMMAND;
    }
    Pipeline pipeline;
    Status status =
        read_pipeline(&pipeline, options) ? filter_inputs(options, &pipeline) : STATUS_BAD_COMMAND;
    pipeline_free(&pipeline);
    return status;
}

static Status describe_inputs(const Options *options) {
    Error error = {0};
    const bool *given = options->given;
    if (given[OPTION_OUTPUT] || given[OPTION_TEMPLATE] || given[OPTION_IN_PLACE] || given[OPTION_FILE]) {
        fail(&error, "--info takes no pipeline and writes no image");
        return refuse(&error);
    }
    Inputs inputs;
    Status status =
        inputs_gather(&inputs, options, 0, &error) ? info_print(options, &inputs) : refuse(&error);
    inputs_free(&inputs);
    return status;
}

static Status dispatch(Options *options) {
    const bool *given = options->given;
    Error error = {0};
    if (given[OPTION_HELP] || given[OPTION_LIST] || given[OPTION_VERSION] || given[OPTION_GENERATE])
        return help_print(options, &error) ? STATUS_DONE : refuse(&error);
    if (given[OPTION_DEVICES])
        return device_list(explain_device, &error) ? STATUS_DONE : refuse(&error);
    return given[OPTION_INFO] ? describe_inputs(options) : filter(options);
}

int main(int argc, char **argv) {
    system_keep_freed_memory();
    occupy_closed_streams();
    jobserver_join();
    handle_signals();
    report_init();
    Options options;
    Error error = {0};
    Status status = options_parse(&options, argc, argv, &error) ? dispatch(&options) : refuse(&error);
    options_free(&options);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report("standard output: %s", strerror(errno));
        return status == STATUS_DONE ? STATUS_FILE_FAILED : (int)status;
    }
    return (int)status;
}
