/* Each frame that a stream is cut into holds something, and together they hold no more than was read. */
#include <stdlib.h>
#include <unistd.h>

#include "formats/frames.h"
#include "os/descriptor.h"
#include "support/rasters.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error = {0};
    InputFile stream;
    int spool = spool_open();
    if (spool < 0 || !input_open(&stream, file_holding(data, size), &error))
        abort();
    for (off_t copied = 0, now; frame_copy(&stream, spool, &error); copied = now)
        if ((now = lseek(spool, 0, SEEK_CUR)) <= copied || (uint64_t)now > stream.offset)
            abort();
    input_close(&stream);
    close(spool);
    return 0;
}
