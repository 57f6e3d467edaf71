/* The general hash map: open addressing over items that the caller defines. An item may hold its
 * key, or be a row number that leads to it. Adding or removing an item moves the others.
 *
 * An item is a uint32_t that is not 0, or begins with a pointer that is not NULL. */
#ifndef TALP_METRICS_HASH_MAP_H
#define TALP_METRICS_HASH_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "metrics/hash.h"

/* All zero is empty; free `slots` when done. */
typedef struct {
    void *slots;
    size_t capacity;
    size_t count;
} talp_hash_map;

/* Make it a static constant, so that searches are inlined. The functions get the map's address,
 * from which they can reach a struct that holds it. */
typedef struct {
    size_t item_size;
    uint64_t (*hash)(const talp_hash_map *map, const void *item);
    bool (*has_key)(const talp_hash_map *map, const void *item, const void *key);
} talp_hash_type;

static inline bool talp_hash_slot_is_used(const talp_hash_type *type, const void *slot) {
    if (type->item_size == sizeof(uint32_t))
        return *(const uint32_t *)slot != 0;
    const void *first;
    memcpy(&first, slot, sizeof first);
    return first != NULL;
}

/* The item in a slot below the capacity, or NULL. */
static inline void *talp_hash_map_at(const talp_hash_map *map, const talp_hash_type *type,
                                     size_t slot) {
    void *item = (char *)map->slots + slot * type->item_size;
    return talp_hash_slot_is_used(type, item) ? item : NULL;
}

/* The item, or NULL. `hash` is what the type's function gives for an item with that key. */
__attribute__((always_inline)) static inline void *talp_hash_map_find(const talp_hash_map *map,
                                                                      const talp_hash_type *type,
                                                                      uint64_t hash,
                                                                      const void *key) {
    if (!map->count)
        return NULL;
    for (;; hash++) {
        void *item = talp_hash_map_at(map, type, hash & (map->capacity - 1));
        if (!item || type->has_key(map, item, key))
            return item;
    }
}

/* Doubles the capacity. False without memory. */
bool talp_hash_map_grow(talp_hash_map *map, const talp_hash_type *type);

static inline void *talp_hash_map_free_slot(const talp_hash_map *map, const talp_hash_type *type,
                                            uint64_t hash) {
    while (talp_hash_map_at(map, type, hash & (map->capacity - 1)))
        hash++;
    return (char *)map->slots + (hash & (map->capacity - 1)) * type->item_size;
}

/* Adds an item whose key is absent. False without memory, and the map is then as it was. */
static inline bool talp_hash_map_add(talp_hash_map *map, const talp_hash_type *type, uint64_t hash,
                                     const void *item) {
    if (2 * map->count >= map->capacity && !talp_hash_map_grow(map, type))
        return false;
    memcpy(talp_hash_map_free_slot(map, type, hash), item, type->item_size);
    map->count++;
    return true;
}

/* Removes an item that a search returned. */
static inline void talp_hash_map_remove(talp_hash_map *map, const talp_hash_type *type,
                                        void *item) {
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)((char *)item - (char *)map->slots) / type->item_size;
    /* Items that had to pass the hole move into it, or a search would stop short of them. */
    void *next;
    for (size_t at = (hole + 1) & mask; (next = talp_hash_map_at(map, type, at));
         at = (at + 1) & mask) {
        if (((at - type->hash(map, next)) & mask) >= ((at - hole) & mask)) {
            memcpy(item, next, type->item_size);
            item = next;
            hole = at;
        }
    }
    memset(item, 0, type->item_size);
    map->count--;
}

#endif
