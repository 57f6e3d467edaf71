#include "metrics/string_pool.h"

#include <stdlib.h>

static uint64_t hash_of(const talp_hash_map *pool, const void *item) {
    (void)pool;
    return talp_hash_text(*(char *const *)item);
}

static bool has_text(const talp_hash_map *pool, const void *item, const void *text) {
    (void)pool;
    return strcmp(*(char *const *)item, text) == 0;
}

static const talp_hash_type strings = {sizeof(char *), hash_of, has_text};

const char *talp_string_pool_add(talp_string_pool *pool, const char *text) {
    uint64_t hash = talp_hash_text(text);
    char **found = talp_hash_map_find(pool, &strings, hash, text);
    if (found)
        return *found;
    char *copy = strdup(text);
    if (copy && talp_hash_map_add(pool, &strings, hash, &copy))
        return copy;
    free(copy);
    return NULL;
}

const char *talp_string_pool_find(const talp_string_pool *pool, const char *text) {
    char **found = talp_hash_map_find(pool, &strings, talp_hash_text(text), text);
    return found ? *found : NULL;
}

void talp_string_pool_free(talp_string_pool *pool) {
    for (size_t slot = 0; slot < pool->capacity; slot++)
        free(((char **)pool->slots)[slot]);
    free(pool->slots);
    *pool = (talp_string_pool){0};
}
