#include "formats/store.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/paths.h"
#include "base/text.h"
#include "formats/codec.h"

static const StoreEncoder *encoder_of(const Writer *writer) {
    return writer->options.format->encoder->store;
}

static bool check_old(const Writer *writer, Error *error) {
    if (access(writer->partial.path, F_OK) != 0)
        return true;
    if (!path_is_folder(writer->partial.path))
        return fail(error, "%s: it is a file, and a %s store is a folder; remove it, or choose another name",
                    writer->name, writer->options.format->title);
    return encoder_of(writer)->check_old(writer, error);
}

bool store_open(Writer *writer, Error *error) {
    const WriteTarget *target = &writer->target;
    if (is_standard_stream(target->path) || target->page_path)
        return fail(error, "%s: a %s store is one folder; name it with -o, or choose another format with -t",
                    writer->name, writer->options.format->title);
    return partial_init(&writer->partial, target->path, writer->options.stamp, encoder_of(writer)->is_key,
                        error);
}

bool store_start(Writer *writer, Error *error) {
    PartialUse use = writer->options.resumes ? PARTIAL_RESUMED : PARTIAL_ANEW;
    if (writer->options.shard_count > 0)
        use = PARTIAL_SHARED;
    if (writer->level == 0 && !(check_old(writer, error) && partial_join(&writer->partial, use, error)))
        return false;
    return encoder_of(writer)->describe_level(writer, error);
}

bool store_put(const Writer *writer, BoxIndex cell, int channel, void *samples, void *room, Error *error) {
    char key[KEY_SIZE];
    encoder_of(writer)->chunk_key(writer, cell, channel, key);
    Blob packed = encoder_of(writer)->pack(writer, samples, room, error);
    return packed.size > 0 && partial_put(&writer->partial, key, packed, error);
}

Moment store_written_at(const Writer *writer, BoxIndex cell) {
    Moment oldest = INT64_MAX;
    for (int channel = 0; channel < image_stored_channels(&writer->info); channel++) {
        char key[KEY_SIZE];
        encoder_of(writer)->chunk_key(writer, cell, channel, key);
        Moment own = partial_written_at(&writer->partial, key);
        oldest = own < oldest ? own : oldest;
    }
    return oldest;
}

bool store_take_alone(Writer *writer, bool *is_alone, Error *error) {
    return partial_take_alone(&writer->partial, is_alone, error);
}

char *store_next_level(Writer *writer) {
    return text_printed("%s/%d", writer->partial.folder, writer->level++);
}

/* The old folder is looked at again, since making the new one may have taken hours. */
bool store_commit(Writer *writer, Error *error) {
    return check_old(writer, error) && partial_publish(&writer->partial, error);
}
