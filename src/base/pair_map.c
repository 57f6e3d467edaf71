#include "src/base/pair_map.h"

#include <stdlib.h>

bool talp_pair_map_reserve(talp_pair_map *map) {
    if (4 * map->count < 3 * map->capacity)
        return true;
    talp_pair_map grown = {.capacity = map->capacity ? 2 * map->capacity : 16};
    grown.entries = calloc(grown.capacity, sizeof *grown.entries);
    if (!grown.entries)
        return false;
    for (size_t at = 0; at < map->capacity; at++) {
        const talp_pair_entry *entry = &map->entries[at];
        if (entry->value)
            talp_pair_map_put(&grown, entry->first, entry->second, entry->value);
    }
    free(map->entries);
    *map = grown;
    return true;
}

void talp_pair_map_put(talp_pair_map *map, const void *first, const void *second, void *value) {
    *talp_pair_map_slot(map, first, second) = (talp_pair_entry){first, second, value};
    map->count++;
}

void talp_pair_map_clear(talp_pair_map *map) {
    for (size_t at = 0; at < map->capacity; at++)
        map->entries[at] = (talp_pair_entry){0};
    map->count = 0;
}
