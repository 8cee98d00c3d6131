#include "formats/reader.h"

#include <stdlib.h>

#include "formats/codec.h"

struct Reader {
    Source source;
};

Reader *reader_open_stack(const char *const *paths, int count, const ReadOptions *options, Error *error) {
    Reader *reader = malloc(sizeof *reader);
    if (!reader) {
        fail_memory(error);
        return NULL;
    }
    if (count == 1 ? source_open(&reader->source, paths[0], options, error)
                   : source_open_stack(&reader->source, paths, count, options, error))
        return reader;
    reader_close(reader);
    return NULL;
}

Reader *reader_open(const char *path, const ReadOptions *options, Error *error) {
    return reader_open_stack(&path, 1, options, error);
}

void reader_close(Reader *reader) {
    if (!reader)
        return;
    source_close(&reader->source);
    arena_free(&reader->source.arena);
    free(reader);
}

Format reader_format(const Reader *reader) {
    return reader->source.format;
}

int reader_page_count(const Reader *reader) {
    return source_page_count(&reader->source);
}

int reader_run_count(const Reader *reader) {
    return reader->source.run_count;
}

const PageRun *reader_run(const Reader *reader, int index) {
    return &reader->source.runs[index];
}

int reader_shrink(Reader *reader, int most) {
    Source *source = &reader->source;
    return source->decoder->shrink ? source->decoder->shrink(source, most) : 1;
}

bool reader_read(Reader *reader, int lane, int page, int y, int rows, void *pixels, Error *error) {
    return reader->source.decoder->read(&reader->source, lane, page, y, rows, pixels, error);
}
