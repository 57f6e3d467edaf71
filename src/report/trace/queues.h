/* First-in, first-out queues under keys of two words. A queue that empties takes no memory. */
#ifndef TALP_REPORT_TRACE_QUEUES_H
#define TALP_REPORT_TRACE_QUEUES_H

#include <stddef.h>
#include <stdint.h>

#include "metrics/hash_map.h"

/* The first member of whatever is queued. */
typedef struct talp_link {
    struct talp_link *next;
} talp_link;

typedef struct {
    uint64_t first;
    uint64_t second;
} talp_queue_key;

/* All zero is empty; free `slots` when done. */
typedef talp_hash_map talp_queues;

/* The oldest item under a key, or NULL. */
void *talp_queues_peek(const talp_queues *queues, talp_queue_key key);

/* The oldest item of the queue in a slot below the capacity, or NULL. */
void *talp_queues_head_at(const talp_queues *queues, size_t slot);

void talp_queues_push(talp_queues *queues, talp_queue_key key, void *item);

/* Removes the oldest item of a queue that has one. */
void talp_queues_pop(talp_queues *queues, talp_queue_key key);

/* Items of one size, which are freed together. Set `item_size`, and leave the rest zero. */
typedef struct {
    size_t item_size;
    talp_link *spare;
    void **blocks;
    size_t block_count;
} talp_pool;

void talp_pool_grow(talp_pool *pool);
void talp_pool_free(talp_pool *pool);

/* Not zeroed. */
static inline void *talp_pool_take(talp_pool *pool) {
    if (!pool->spare)
        talp_pool_grow(pool);
    talp_link *item = pool->spare;
    pool->spare = item->next;
    return item;
}

/* Overwrites the item's first word. */
static inline void talp_pool_give(talp_pool *pool, void *item) {
    ((talp_link *)item)->next = pool->spare;
    pool->spare = item;
}

enum { TALP_POOL_BLOCK_ITEMS = 256 };

#endif
