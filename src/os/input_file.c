#include "os/input_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/sizes.h"
#include "os/descriptor.h"

/* Enough for most headers, so that a look at a file does not read much of it. */
enum { FIRST_READ_SIZE = 16 << 10 };

bool input_open(InputFile *input, const char *path, Error *error) {
    bool standard = is_standard_stream(path);
    *input = (InputFile){.name = input_title(path)};
    input->fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return fail_errno(error, input->name);
    input->seekable = S_ISREG(status.st_mode) && (!standard || lseek(input->fd, 0, SEEK_CUR) == 0);
    input->is_folder = S_ISDIR(status.st_mode) && !standard;
    input->size = (uint64_t)status.st_size;
    input->next = input->buffer = malloc(INPUT_BUFFER_SIZE);
    return input->buffer || fail_memory(error);
}

void input_close(InputFile *input) {
    if (input->fd >= 0)
        close(input->fd);
    free(input->buffer);
    *input = (InputFile){.name = input->name, .fd = -1};
}

bool input_echo(InputFile *input, int fd, Error *error) {
    bool written = !input->unechoed || descriptor_write(input->echo, CURRENT_OFFSET, input->unechoed,
                                                        (size_t)(input->next - input->unechoed));
    input->echo = fd;
    input->unechoed = fd < 0 ? NULL : input->next;
    return written || fail_spool(error, input->name);
}

bool input_fill(InputFile *input, size_t wanted, Error *error) {
    if (input->available >= wanted)
        return true;
    if (input->unechoed && !input_echo(input, input->echo, error))
        return false;
    input->next = memmove(input->buffer, input->next, input->available);
    input->unechoed = input->unechoed ? input->next : NULL;
    size_t most = input->offset == 0 ? size_max(wanted, FIRST_READ_SIZE) : INPUT_BUFFER_SIZE;
    size_t got;
    if (!descriptor_read(input->fd, CURRENT_OFFSET, input->buffer + input->available,
                         wanted - input->available, most - input->available, &got))
        return fail_errno(error, input->name);
    input->available += got;
    return true;
}

void input_consume(InputFile *input, size_t size) {
    input->next += size;
    input->available -= size;
    input->offset += size;
}

void input_take_back(InputFile *input, size_t size) {
    input->next -= size;
    input->available += size;
    input->offset -= size;
}

bool input_read(InputFile *input, void *to, size_t size, size_t *got, Error *error) {
    for (*got = 0; *got < size;) {
        if (!input_fill(input, 1, error))
            return false;
        size_t count = size_min(input->available, size - *got);
        if (count == 0)
            break;
        memcpy((char *)to + *got, input->next, count);
        input_consume(input, count);
        *got += count;
    }
    return true;
}

static bool copy_to_spool(InputFile *input, int spool, Error *error) {
    for (off_t start = (off_t)input->offset; input_fill(input, 1, error);) {
        if (input->available == 0)
            return lseek(spool, start, SEEK_SET) == start || fail_spool(error, input->name);
        if (!descriptor_write(spool, input->offset, input->next, input->available))
            return fail_spool(error, input->name);
        input_consume(input, input->available);
    }
    return false;
}

bool input_make_seekable(InputFile *input, Error *error) {
    if (input->seekable)
        return true;
    int spool = spool_open();
    if (spool < 0)
        return fail_spool(error, input->name);
    uint64_t start = input->offset;
    input->seekable = copy_to_spool(input, spool, error);
    close(input->fd);
    input->fd = spool;
    input->size = input->offset;
    input->offset = start;
    return input->seekable;
}

bool input_read_at(const InputFile *input, uint64_t offset, void *to, size_t size, size_t *got,
                   Error *error) {
    *got = 0;
    return offset >= input->size || descriptor_read(input->fd, offset, to, size, size, got) ||
           fail_errno(error, input->name);
}
