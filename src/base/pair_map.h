/* A hash map from two pointers to one, without locking. All zero is empty. */
#ifndef TALP_PAIR_MAP_H
#define TALP_PAIR_MAP_H

#include <stdbool.h>
#include <stddef.h>

#include "metrics/hash.h"

typedef struct {
    const void *first;
    const void *second;
    void *value;
} talp_pair_entry;

typedef struct {
    talp_pair_entry *entries;
    size_t capacity;
    size_t count;
} talp_pair_map;

static inline talp_pair_entry *talp_pair_map_slot(const talp_pair_map *map, const void *first,
                                                  const void *second) {
    size_t mask = map->capacity - 1;
    size_t at = talp_hash_word((uintptr_t)second << 17, (uintptr_t)first) & mask;
    talp_pair_entry *entry = &map->entries[at];
    while (entry->value && (entry->first != first || entry->second != second)) {
        at = (at + 1) & mask;
        entry = &map->entries[at];
    }
    return entry;
}

static inline void *talp_pair_map_get(const talp_pair_map *map, const void *first,
                                      const void *second) {
    return map->capacity ? talp_pair_map_slot(map, first, second)->value : NULL;
}

/* Makes room for one more entry; false without memory. */
bool talp_pair_map_reserve(talp_pair_map *map);

/* Adds an absent key, after talp_pair_map_reserve. The value is not NULL. */
void talp_pair_map_put(talp_pair_map *map, const void *first, const void *second, void *value);

/* Removes every entry, and keeps the room. */
void talp_pair_map_clear(talp_pair_map *map);

#endif
