/* Runs a fuzz target on the files named, without libFuzzer. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct {
    uint8_t *data;
    size_t size;
} Seed;

/* Into a block of exactly its size, so that a sanitizer sees any overrun. */
static Seed load_seed(const char *path) {
    FILE *file = fopen(path, "rb");
    long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    Seed seed = {size > 0 ? malloc((size_t)size) : NULL, (size_t)size};
    if (!seed.data || fseek(file, 0, SEEK_SET) != 0 || fread(seed.data, 1, seed.size, file) != seed.size) {
        perror(path);
        exit(2);
    }
    fclose(file);
    return seed;
}

/* A target may change directory, so the paths must be absolute. */
int main(int count, char **paths) {
    for (int i = 1; i < count; i++) {
        Seed seed = load_seed(paths[i]);
        LLVMFuzzerTestOneInput(seed.data, seed.size);
        free(seed.data);
    }
    return count < 2;
}
