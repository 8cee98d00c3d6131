#include "formats/zarr/old_store.h"

#include <string.h>

#include "base/paths.h"
#include "formats/format.h"
#include "formats/zarr/node.h"
#include "os/partial.h"

#ifdef HAVE_ZARR

bool zarr_is_own_key(const char *key) {
    const char *name = path_base(key);
    size_t checked = zarr_name_is_metadata(name) ? (size_t)(name - key) : strlen(key);
    return strspn(key, "0123456789./c") >= checked;
}

typedef struct {
    const char *name;
    const ZarrNode *root; /* NULL if the folder is no store */
    Error *error;
} Inspection;

static bool is_key_of_array(const char *key) {
    return zarr_name_is_metadata(key) || (!zarr_name_is_metadata(path_base(key)) && zarr_is_own_key(key));
}

/* A level's path may have several parts, as scale0/image has. Each of those is a group with JSON of its own.
 */
static bool belongs_to_level(const char *key, const char *level) {
    if (path_is_below(key, level))
        return is_key_of_array(key + strlen(level) + 1);
    size_t length = strlen(key);
    if (zarr_name_is_metadata(path_base(key)))
        length = span_length(path_directory(key));
    return strncmp(level, key, length) == 0 && (level[length] == '/' || level[length] == '\0');
}

static bool belongs_to_image(const ZarrNode *root, const char *key) {
    if (root->is_array)
        return is_key_of_array(key);
    const json_t *levels = member_of(zarr_multiscale(root), "datasets");
    for (size_t i = 0; i < count_of(levels); i++)
        if (belongs_to_level(key, string_of(member_of(element_of(levels, i), "path"))))
            return true;
    return count_of(levels) > 0 && zarr_name_is_metadata(key);
}

static bool inspect(void *context, const char *path, const char *key, const struct stat *status) {
    (void)path, (void)status;
    const Inspection *inspection = context;
    return (inspection->root && (partial_key_is_note(key) || belongs_to_image(inspection->root, key))) ||
           fail(inspection->error,
                "%s: the folder holds %s, which is no part of one Zarr image's levels, so it is not "
                "replaced; choose another name",
                inspection->name, key);
}

bool zarr_check_old_store(const char *folder, const char *name, Error *error) {
    ZarrNode root = {0};
    bool is_store = folder_is_zarr(folder);
    bool may_go = (!is_store || zarr_node_open(&root, folder, error)) &&
                  (folder_walk(folder, inspect, &(Inspection){name, is_store ? &root : NULL, error}) ||
                   fail_errno(error, name));
    zarr_node_close(&root);
    return may_go;
}

#endif
