#include "src/core/path.h"

#include <stdlib.h>

#include "src/base/drops.h"

talp_path talp_root_path = {.index = -1};
static talp_path *_Atomic newest = &talp_root_path;
static talp_pair_map children;

const talp_path *talp_path_newest(void) {
    return TALP_ACQUIRE(newest);
}

bool talp_path_contains(const talp_path *path, const talp_region *region) {
    while (path && path->region != region)
        path = path->parent;
    return path != NULL;
}

talp_path *talp_path_child(talp_path *parent, talp_region *region) {
    talp_path *path = talp_pair_map_get(&children, region, parent);
    if (path)
        return path;
    talp_path *last_path = TALP_LOAD(newest);
    if (parent->depth == TALP_MAX_DEPTH || last_path->index + 1 == TALP_MAX_PATHS) {
        talp_drop(parent->depth == TALP_MAX_DEPTH ? TALP_DROP_DEPTH : TALP_DROP_PATHS);
        return NULL;
    }
    path = talp_pair_map_reserve(&children) ? calloc(1, sizeof *path) : NULL;
    if (!path) {
        talp_drop(TALP_DROP_MEMORY);
        return NULL;
    }
    path->parent = parent;
    path->region = region;
    path->index = last_path->index + 1;
    path->depth = (short)(parent->depth + 1);
    path->recursive = talp_path_contains(parent, region);
    talp_pair_map_put(&children, region, parent, path);
    TALP_RELEASE(last_path->next, path);
    TALP_RELEASE(newest, path);
    return path;
}
