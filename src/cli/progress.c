#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/sizes.h"
#include "cli/report.h"
#include "os/clock.h"

enum { BAR_COLUMNS = 30, TIME_COLUMNS = 15, LINE_SIZE = 128 };

static const double QUIET_START = 0.5, REDRAW_INTERVAL = 0.1;

/* Short of the last column, since a line that wraps cannot be overwritten. */
static int usable_columns(void) {
    struct winsize size;
    bool known = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return int_min(known ? size.ws_col : 80, LINE_SIZE) - 1;
}

static void format_time(char *text, size_t size, double seconds, const char *suffix) {
    int whole = (int)fmin(ceil(seconds), 99 * 3600);
    if (whole >= 3600)
        snprintf(text, size, "%d:%02d:%02d %s", whole / 3600, whole / 60 % 60, whole % 60, suffix);
    else
        snprintf(text, size, "%d:%02d %s", whole / 60, whole % 60, suffix);
}

static void draw(const Progress *progress, double done, double elapsed) {
    char files[40] = "", time[40] = "", bar[BAR_COLUMNS + 1] = "", line[LINE_SIZE];
    int columns = usable_columns(), counted = 0;
    if (progress->files > 1)
        counted = snprintf(files, sizeof files, " %d/%d files", progress->finished, progress->files);
    if (progress->finished == progress->files)
        format_time(time, sizeof time, elapsed, "in all");
    else if (done > 0)
        format_time(time, sizeof time, elapsed * (1 - done) / done, "left");
    int width = int_clamp(columns - (int)sizeof "100% []" - counted - TIME_COLUMNS, 0, BAR_COLUMNS);
    for (int i = 0; i < width; i++)
        bar[i] = i < (int)(done * width) ? '#' : '-';
    if (snprintf(line, (size_t)columns + 1, "%3d%% [%s]%s  %s", (int)(100 * done), bar, files, time) > 0)
        report_transient(line);
}

static void advance(Progress *progress, int files, double fraction) {
    if (!progress->enabled)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->finished += files;
    double now = clock_seconds();
    if (now >= progress->next_drawing) {
        progress->next_drawing = now + REDRAW_INTERVAL;
        draw(progress, (progress->finished + fraction) / progress->files, now - progress->started);
    }
    pthread_mutex_unlock(&progress->lock);
}

void progress_start(Progress *progress, ProgressMode mode, int files) {
    bool always = mode == PROGRESS_ALWAYS;
    double now = clock_seconds();
    *progress =
        (Progress){.lock = PTHREAD_MUTEX_INITIALIZER,
                   .enabled = files > 0 && (always || (mode == PROGRESS_AUTO && isatty(STDERR_FILENO))),
                   .stays = always,
                   .files = files,
                   .started = now,
                   .next_drawing = always ? now : now + QUIET_START};
    advance(progress, 0, 0);
}

void progress_within_file(void *progress, double fraction) {
    advance(progress, 0, fraction);
}

void progress_file_done(Progress *progress) {
    advance(progress, 1, 0);
}

void progress_end(Progress *progress) {
    if (progress->enabled && progress->stays) {
        draw(progress, 1, clock_seconds() - progress->started);
        report_keep_transient();
    } else {
        report_transient("");
    }
}
