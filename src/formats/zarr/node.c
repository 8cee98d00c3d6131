#include "formats/zarr/node.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/choices.h"
#include "base/sizes.h"
#include "os/descriptor.h"

#ifdef HAVE_ZARR

enum { MOST_JSON_BYTES = 64 << 20 };

bool zarr_open_file(const char *path, int *fd, uint64_t *size, Error *error) {
    struct stat status;
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* A link to nothing is a file that is lost, or not yet fetched, and must not pass for an absent one. */
    if (*fd < 0 && errno == ENOENT && lstat(path, &status) == 0)
        return fail(error, "%s: the link leads to no file", path);
    if (*fd < 0)
        return errno == ENOENT || fail_errno(error, path);
    if (fstat(*fd, &status) == 0 && S_ISREG(status.st_mode)) {
        *size = (uint64_t)status.st_size;
        return true;
    }
    close(*fd);
    *fd = -1;
    return fail(error, "%s: this part of the store is no regular file", path);
}

static bool parse(const char *path, int fd, size_t size, json_t **document, Error *error) {
    char *text = malloc(size + 1);
    if (!text)
        return fail_memory(error);
    json_error_t flaw;
    if (!descriptor_read(fd, 0, text, size, size, &size)) {
        fail_errno(error, path);
    } else {
        Span json = {text, text + size};
        take(&json, "\ufeff");
        /* As reals, whole numbers of 64 bits without a sign are no overflow. */
        *document = jansson->json_loadb(json.at, span_length(json), JSON_DECODE_INT_AS_REAL, &flaw);
        if (!*document)
            fail(error, "%s: line %d is not JSON: %s", path, flaw.line, flaw.text);
    }
    free(text);
    return *document != NULL;
}

/* Leaves `*document` NULL if the file is absent. */
static bool load(const char *folder, const char *name, json_t **document, Error *error) {
    char path[PATH_MAX];
    int fd;
    uint64_t size = 0;
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= PATH_MAX)
        return fail(error, "%s: %s", folder, strerror(ENAMETOOLONG));
    if (!zarr_open_file(path, &fd, &size, error))
        return false;
    if (fd < 0)
        return true;
    bool is_loaded = size <= MOST_JSON_BYTES ? parse(path, fd, (size_t)size, document, error)
                                             : fail(error, "%s: over the limit of 64 MB", path);
    close(fd);
    return is_loaded;
}

bool zarr_node_open(ZarrNode *node, const char *folder, Error *error) {
    *node = (ZarrNode){.version = 3};
    json_t **own = node->documents;
    if (!jansson_load(folder, error) || !load(folder, "zarr.json", own, error))
        return false;
    if (*own) {
        node->is_array = strcmp(string_of(member_of(*own, "node_type")), "array") == 0;
        node->attributes = member_of(*own, "attributes");
    } else {
        node->version = 2;
        if (!load(folder, ".zarray", own, error))
            return false;
        node->is_array = *own != NULL;
        if ((!*own && !load(folder, ".zgroup", own, error)) || !load(folder, ".zattrs", own + 1, error))
            return false;
        node->attributes = own[1];
    }
    node->description = *own;
    if (!*own)
        return fail(error, "%s: it is no Zarr array or group", folder);
    return number_of(member_of(*own, "zarr_format"), 0) == node->version ||
           fail(error, "%s: only Zarr 2 and 3 are supported", folder);
}

void zarr_node_close(ZarrNode *node) {
    for (size_t i = 0; i < COUNT_OF(node->documents); i++)
        if (node->documents[i])
            jansson->json_delete(node->documents[i]);
    *node = (ZarrNode){0};
}

const json_t *zarr_ome_notes(const ZarrNode *group) {
    const json_t *ome = member_of(group->attributes, "ome");
    return ome ? ome : group->attributes;
}

const json_t *zarr_multiscale(const ZarrNode *group) {
    return group->is_array ? NULL : element_of(member_of(zarr_ome_notes(group), "multiscales"), 0);
}

bool zarr_name_is_metadata(const char *name) {
    return choice_index("zarr.json|.zarray|.zgroup|.zattrs|.zmetadata", span_of(name)) >= 0;
}

#endif
