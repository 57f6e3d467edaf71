#include "src/report/query/trie.h"

#include <stdlib.h>

#include "metrics/hash.h"
#include "src/report/support.h"

static uint64_t bits_of(const talp_entry *entry) {
    return entry->kind == TALP_ENTRY_TEXT ? (uintptr_t)entry->text : entry->large;
}

static uint32_t *slot_of(const talp_trie *trie, uint32_t parent, const talp_entry *entry) {
    uint64_t bits = bits_of(entry);
    uint64_t place = (uint64_t)entry->attribute << 32 | parent;
    size_t mask = trie->capacity - 1;
    size_t at = talp_hash_word(talp_hash_word(0, bits), place) & mask;
    for (; trie->slots[at]; at = (at + 1) & mask) {
        const talp_trie_node *node = &trie->nodes[trie->slots[at]];
        if (bits_of(&node->entry) == bits && node->parent == parent &&
            node->entry.attribute == entry->attribute && node->entry.kind == entry->kind)
            break;
    }
    return &trie->slots[at];
}

static void grow(talp_trie *trie) {
    if (trie->count > UINT32_MAX / 2)
        talp_out_of_memory();
    trie->capacity = trie->capacity ? 2 * trie->capacity : 64;
    trie->nodes =
        talp_allocated(reallocarray(trie->nodes, trie->capacity / 2 + 1, sizeof *trie->nodes));
    free(trie->slots);
    trie->slots = talp_array(trie->capacity, sizeof *trie->slots);
    for (uint32_t node = 1; node <= trie->count; node++)
        *slot_of(trie, trie->nodes[node].parent, &trie->nodes[node].entry) = node;
}

uint32_t talp_trie_find(const talp_trie *trie, uint32_t parent, const talp_entry *entry) {
    return trie->capacity ? *slot_of(trie, parent, entry) : 0;
}

uint32_t talp_trie_child(talp_trie *trie, uint32_t parent, const talp_entry *entry) {
    if (trie->count >= trie->capacity / 2)
        grow(trie);
    uint32_t *slot = slot_of(trie, parent, entry);
    if (!*slot) {
        *slot = ++trie->count;
        trie->nodes[*slot] = (talp_trie_node){*entry, parent};
    }
    return *slot;
}

void talp_trie_spell(const talp_trie *trie, uint32_t node, talp_entry_list *list) {
    size_t depth = 0;
    for (uint32_t above = node; above; above = trie->nodes[above].parent)
        depth++;
    talp_entry *entries = talp_entries_extend(list, depth);
    for (; node; node = trie->nodes[node].parent)
        entries[--depth] = trie->nodes[node].entry;
}

void talp_trie_free(talp_trie *trie) {
    free(trie->nodes);
    free(trie->slots);
    *trie = (talp_trie){0};
}
