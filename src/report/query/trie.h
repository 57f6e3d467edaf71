/* Gives each distinct sequence of entries a number: that of its last node. Nodes are numbered from
 * 1 as they are made, so a parent comes before its children, and 0 is the empty sequence. */
#ifndef TALP_QUERY_TRIE_H
#define TALP_QUERY_TRIE_H

#include "metrics/hash_map.h"
#include "src/report/query/record.h"

typedef struct {
    talp_entry entry;
    uint32_t parent;
} talp_trie_node;

/* All zero is empty. */
typedef struct {
    talp_hash_map index;   /* of node numbers; first, so that its address is the trie's */
    talp_trie_node *nodes; /* from 1 to `count` */
    uint32_t count;
} talp_trie;

/* Texts count as equal by their address, so they must come from one pool. */

/* 0 if there is none. */
uint32_t talp_trie_find(const talp_trie *trie, uint32_t parent, const talp_entry *entry);

/* The node, made if need be. */
uint32_t talp_trie_child(talp_trie *trie, uint32_t parent, const talp_entry *entry);

/* Adds a node's sequence to a list. */
void talp_trie_append_path(const talp_trie *trie, uint32_t node, talp_entry_list *list);

void talp_trie_free(talp_trie *trie);

#endif
