#include <ctype.h>
#include <stdlib.h>

#include "pipeline/pipeline.h"
#include "support/grids.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char folder[] = "/tmp/imfilt-fuzz-XXXXXX";
static char kernel[sizeof folder + sizeof "/k.txt"];

static void remove_folder(void) {
    remove(kernel);
    remove(folder);
}

static void make_folder(void) {
    if (!mkdtemp(folder) || atexit(remove_folder) != 0)
        abort();
    snprintf(kernel, sizeof kernel, "%s/k.txt", folder);
    FILE *file = fopen(kernel, "w");
    if (!file || fputs("2 2\n1 2\n3 4\n", file) < 0 || fclose(file) != 0)
        abort();
}

/* No value starts right after a letter or digit, so such a / never begins a path. */
static bool stays_in_folder(const uint8_t *data, size_t size) {
    for (size_t i = 0; i < size; i++) {
        uint8_t before = i > 0 ? data[i - 1] : ' ';
        if ((data[i] == '/' && !isalnum(before)) || (data[i] == '.' && before == '.'))
            return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!*kernel)
        make_folder();
    if (!stays_in_folder(data, size))
        return 0;
    Pipeline pipeline;
    Error error = {0};
    bool parsed = pipeline_parse(&pipeline, (const char *)data, size, folder, &small_read_options, &error);
    if (parsed == error.failed || (error.has_place && error.place.start + error.place.length > size))
        abort();
    pipeline_free(&pipeline);
    return 0;
}
