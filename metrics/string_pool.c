#include "metrics/string_pool.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/hash.h"

static char **slot_of(const talp_string_pool *pool, const char *text) {
    size_t mask = pool->capacity - 1;
    size_t at = talp_hash_text(text) & mask;
    while (pool->slots[at] && strcmp(pool->slots[at], text) != 0)
        at = (at + 1) & mask;
    return &pool->slots[at];
}

static bool grow(talp_string_pool *pool) {
    talp_string_pool grown = {.capacity = pool->capacity ? 2 * pool->capacity : 64,
                              .count = pool->count};
    grown.slots = calloc(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t at = 0; at < pool->capacity; at++)
        if (pool->slots[at])
            *slot_of(&grown, pool->slots[at]) = pool->slots[at];
    free(pool->slots);
    *pool = grown;
    return true;
}

const char *talp_string_pool_add(talp_string_pool *pool, const char *text) {
    if (2 * pool->count >= pool->capacity && !grow(pool))
        return NULL;
    char **slot = slot_of(pool, text);
    if (!*slot) {
        *slot = strdup(text);
        pool->count += *slot != NULL;
    }
    return *slot;
}

const char *talp_string_pool_find(const talp_string_pool *pool, const char *text) {
    return pool->capacity ? *slot_of(pool, text) : NULL;
}

void talp_string_pool_free(talp_string_pool *pool) {
    for (size_t at = 0; at < pool->capacity; at++)
        free(pool->slots[at]);
    free(pool->slots);
    *pool = (talp_string_pool){0};
}
