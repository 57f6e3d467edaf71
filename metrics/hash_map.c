#include "metrics/hash_map.h"

#include <stdlib.h>

bool talp_hash_map_grow(talp_hash_map *map, const talp_hash_type *type) {
    talp_hash_map grown = {.capacity = map->capacity ? 2 * map->capacity : 16, .count = map->count};
    grown.slots = calloc(grown.capacity, type->item_size);
    if (!grown.slots)
        return false;
    for (size_t slot = 0; slot < map->capacity; slot++) {
        const void *item = (char *)map->slots + slot * type->item_size;
        if (talp_hash_slot_is_used(type, item))
            memcpy(talp_hash_map_free_slot(&grown, type, type->hash(map, item)), item,
                   type->item_size);
    }
    free(map->slots);
    *map = grown;
    return true;
}
