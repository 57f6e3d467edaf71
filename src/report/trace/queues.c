#include "src/report/trace/queues.h"

#include <stdlib.h>

#include "src/report/support.h"

static size_t home_of(const talp_queues *queues, talp_queue_key key) {
    return talp_hash_word(talp_hash_word(0, key.first), key.second) & (queues->capacity - 1);
}

static talp_queue *slot_of(const talp_queues *queues, talp_queue_key key) {
    size_t at = home_of(queues, key);
    while (queues->slots[at].head &&
           (queues->slots[at].key.first != key.first || queues->slots[at].key.second != key.second))
        at = (at + 1) & (queues->capacity - 1);
    return &queues->slots[at];
}

void *talp_queues_peek(const talp_queues *queues, talp_queue_key key) {
    return queues->count ? slot_of(queues, key)->head : NULL;
}

static void grow(talp_queues *queues) {
    talp_queues old = *queues;
    queues->capacity = old.capacity ? 2 * old.capacity : 16;
    queues->slots = talp_array(queues->capacity, sizeof *queues->slots);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.slots[at].head)
            *slot_of(queues, old.slots[at].key) = old.slots[at];
    free(old.slots);
}

void talp_queues_push(talp_queues *queues, talp_queue_key key, void *item) {
    if (2 * queues->count >= queues->capacity)
        grow(queues);
    talp_queue *queue = slot_of(queues, key);
    talp_link *link = item;
    link->next = NULL;
    if (queue->head) {
        queue->tail = queue->tail->next = link;
    } else {
        *queue = (talp_queue){key, link, link};
        queues->count++;
    }
}

void talp_queues_pop(talp_queues *queues, talp_queue_key key) {
    talp_queue *queue = slot_of(queues, key);
    queue->head = queue->head->next;
    if (queue->head)
        return;
    queues->count--;
    /* Those that had to pass this slot move up, so that no search stops short of them. */
    size_t mask = queues->capacity - 1;
    size_t hole = (size_t)(queue - queues->slots);
    for (size_t at = (hole + 1) & mask; queues->slots[at].head; at = (at + 1) & mask) {
        if (((at - home_of(queues, queues->slots[at].key)) & mask) >= ((at - hole) & mask)) {
            queues->slots[hole] = queues->slots[at];
            queues->slots[at].head = NULL;
            hole = at;
        }
    }
}

void talp_pool_grow(talp_pool *pool) {
    char *block = talp_array(TALP_POOL_BLOCK_ITEMS, pool->item_size);
    pool->blocks = talp_grown(pool->blocks, pool->block_count, sizeof *pool->blocks);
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
