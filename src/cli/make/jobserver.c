#include "cli/make/jobserver.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/options.h"
#include "os/signal_lock.h"

static JobserverState state;
static int from_make = -1, to_make = -1;

/* A signal handler reads these. */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static char tokens[MAX_THREADS];
static int held;

/* The last one counts. Variables follow " -- ", and may hold anything. */
static const char *find_address(const char *flags) {
    static const char *const keys[] = {"--jobserver-auth=", "--jobserver-fds="};
    const char *address = NULL;
    for (const char *c = flags; *c && strncmp(c, " -- ", 4) != 0; c++)
        for (int i = 0; i < 2; i++)
            if (strncmp(c, keys[i], strlen(keys[i])) == 0)
                address = c + strlen(keys[i]);
    return address;
}

static bool is_fifo(int file, struct stat *status) {
    return fstat(file, status) == 0 && S_ISFIFO(status->st_mode);
}

static bool join_fifo(const char *name) {
    char path[PATH_MAX];
    size_t length = 0;
    for (; *name && *name != ' ' && length < sizeof path - 1; name++) {
        name += name[0] == '\\' && name[1];
        path[length++] = *name;
    }
    path[length] = '\0';
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return false;
    from_make = to_make = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return from_make >= 0;
}

/* Reading must not block, but the inherited descriptor shares its flags with make: open the pipe anew. */
static bool join_pipe(const char *numbers) {
    char *comma, path[64];
    long reading = strtol(numbers, &comma, 10), writing = *comma == ',' ? strtol(comma + 1, NULL, 10) : -1;
    struct stat one_end, other_end;
    if (reading < 0 || reading > INT_MAX || writing < 0 || writing > INT_MAX ||
        !is_fifo((int)reading, &one_end) || !is_fifo((int)writing, &other_end) ||
        one_end.st_ino != other_end.st_ino)
        return false;
    snprintf(path, sizeof path, "/proc/self/fd/%ld", reading);
    from_make = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    to_make = (int)writing;
    return from_make >= 0;
}

void jobserver_join(void) {
    const char *flags = getenv("MAKEFLAGS"), *address = flags ? find_address(flags) : NULL;
    if (!address)
        return;
    bool joined = strncmp(address, "fifo:", 5) == 0 ? join_fifo(address + 5) : join_pipe(address);
    state = joined ? JOBSERVER_JOINED : JOBSERVER_WITHHELD;
    if (joined)
        atexit(jobserver_return_all); /* the OpenMP runtime exits if it cannot start a thread */
}

JobserverState jobserver_state(void) {
    return state;
}

int jobserver_take(int most) {
    sigset_t mask;
    signal_lock(&busy, &mask);
    ssize_t got = held < most ? read(from_make, tokens + held, (size_t)(most - held)) : 0;
    int count = held += got > 0 ? (int)got : 0;
    signal_unlock(&busy, &mask);
    return count;
}

bool jobserver_has_spare(void) {
    struct pollfd pipe = {from_make, POLLIN};
    return state == JOBSERVER_JOINED && poll(&pipe, 1, 0) > 0 && (pipe.revents & POLLIN);
}

/* The pipe has room: these bytes came out of it. */
static void write_back(void) {
    while (held > 0) {
        held--;
        while (write(to_make, &tokens[held], 1) < 0 && errno == EINTR)
            continue;
    }
}

void jobserver_return_all(void) {
    sigset_t mask;
    if (state != JOBSERVER_JOINED)
        return;
    signal_lock(&busy, &mask);
    write_back();
    signal_unlock(&busy, &mask);
}

void jobserver_abandon(void) {
    signal_lock(&busy, NULL);
    write_back();
}
