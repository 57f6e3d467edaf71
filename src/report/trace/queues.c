#include "src/report/trace/queues.h"

#include <stdlib.h>

#include "src/report/support.h"

typedef struct {
    talp_link *head;
    talp_link *tail;
    talp_queue_key key;
} queue;

static uint64_t hash_key(talp_queue_key key) {
    return talp_hash_word(talp_hash_word(0, key.first), key.second);
}

static uint64_t hash_queue(const talp_hash_map *queues, const void *item) {
    (void)queues;
    return hash_key(((const queue *)item)->key);
}

static bool has_key(const talp_hash_map *queues, const void *item, const void *key) {
    (void)queues;
    return memcmp(&((const queue *)item)->key, key, sizeof(talp_queue_key)) == 0;
}

static const talp_hash_type by_key = {sizeof(queue), hash_queue, has_key};

void *talp_queues_peek(const talp_queues *queues, talp_queue_key key) {
    const queue *found = talp_hash_map_find(queues, &by_key, hash_key(key), &key);
    return found ? found->head : NULL;
}

void *talp_queues_head_at(const talp_queues *queues, size_t slot) {
    return ((const queue *)queues->slots)[slot].head;
}

void talp_queues_push(talp_queues *queues, talp_queue_key key, void *item) {
    queue *found = talp_hash_map_find(queues, &by_key, hash_key(key), &key);
    talp_link *link = item;
    link->next = NULL;
    if (found)
        found->tail = found->tail->next = link;
    else if (!talp_hash_map_add(queues, &by_key, hash_key(key), &(queue){link, link, key}))
        talp_out_of_memory();
}

void talp_queues_pop(talp_queues *queues, talp_queue_key key) {
    queue *found = talp_hash_map_find(queues, &by_key, hash_key(key), &key);
    if (found->head->next)
        found->head = found->head->next;
    else
        talp_hash_map_remove(queues, &by_key, found);
}

void talp_pool_grow(talp_pool *pool) {
    char *block = talp_array(TALP_POOL_BLOCK_ITEMS, pool->item_size);
    pool->blocks = talp_array_grow(pool->blocks, pool->block_count, sizeof *pool->blocks);
    pool->blocks[pool->block_count++] = block;
    for (size_t at = 0; at < TALP_POOL_BLOCK_ITEMS; at++)
        talp_pool_give(pool, block + at * pool->item_size);
}

void talp_pool_free(talp_pool *pool) {
    for (size_t at = 0; at < pool->block_count; at++)
        free(pool->blocks[at]);
    free(pool->blocks);
    *pool = (talp_pool){.item_size = pool->item_size};
}
