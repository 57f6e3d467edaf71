#include "src/report/query/trie.h"

#include <stdlib.h>

#include "src/report/support.h"

static uint64_t bits_of(const talp_entry *entry) {
    return entry->kind == TALP_ENTRY_TEXT ? (uintptr_t)entry->text : entry->large;
}

static uint64_t hash_of(uint32_t parent, const talp_entry *entry) {
    uint64_t place = (uint64_t)entry->attribute << 32 | parent;
    return talp_hash_word(talp_hash_word(0, bits_of(entry)), place);
}

static const talp_trie_node *node_of(const talp_hash_map *index, const void *item) {
    return &((const talp_trie *)index)->nodes[*(const uint32_t *)item];
}

static uint64_t hash_node(const talp_hash_map *index, const void *item) {
    return hash_of(node_of(index, item)->parent, &node_of(index, item)->entry);
}

static inline bool is_node(const talp_hash_map *index, const void *item, const void *key) {
    const talp_trie_node *a = node_of(index, item);
    const talp_trie_node *b = key;
    return bits_of(&a->entry) == bits_of(&b->entry) && a->parent == b->parent &&
           a->entry.attribute == b->entry.attribute && a->entry.kind == b->entry.kind;
}

static const talp_hash_type node_numbers = {sizeof(uint32_t), hash_node, is_node};

uint32_t talp_trie_find(const talp_trie *trie, uint32_t parent, const talp_entry *entry) {
    const uint32_t *found = talp_hash_map_find(&trie->index, &node_numbers, hash_of(parent, entry),
                                               &(talp_trie_node){*entry, parent});
    return found ? *found : 0;
}

uint32_t talp_trie_child(talp_trie *trie, uint32_t parent, const talp_entry *entry) {
    uint32_t node = talp_trie_find(trie, parent, entry);
    if (node)
        return node;
    node = ++trie->count;
    trie->nodes = talp_array_grow(trie->nodes, node, sizeof *trie->nodes);
    trie->nodes[node] = (talp_trie_node){*entry, parent};
    if (node == UINT32_MAX ||
        !talp_hash_map_add(&trie->index, &node_numbers, hash_of(parent, entry), &node))
        talp_out_of_memory();
    return node;
}

void talp_trie_append_path(const talp_trie *trie, uint32_t node, talp_entry_list *list) {
    size_t depth = 0;
    for (uint32_t above = node; above; above = trie->nodes[above].parent)
        depth++;
    talp_entry *entries = talp_entries_extend(list, depth);
    for (; node; node = trie->nodes[node].parent)
        entries[--depth] = trie->nodes[node].entry;
}

void talp_trie_free(talp_trie *trie) {
    free(trie->nodes);
    free(trie->index.slots);
    *trie = (talp_trie){0};
}
