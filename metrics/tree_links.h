/* Depth-first order for a tree whose nodes are numbered, with 0 for the root. */
#ifndef TALP_METRICS_TREE_LINKS_H
#define TALP_METRICS_TREE_LINKS_H

#include <stddef.h>
#include <stdint.h>

/* One for each node, all zero at first. */
typedef struct {
    uint32_t parent;
    uint32_t first_child;
    uint32_t last_child;
    uint32_t next_sibling;
} talp_tree_links;

/* Makes a node the last child of its parent. */
static inline void talp_tree_append(talp_tree_links *links, size_t parent, size_t node) {
    uint32_t last = links[parent].last_child;
    *(last ? &links[last].next_sibling : &links[parent].first_child) = (uint32_t)node;
    links[parent].last_child = (uint32_t)node;
    links[node].parent = (uint32_t)parent;
}

/* The node after this one, or 0 at the end. `*depth` follows. */
static inline size_t talp_tree_next(const talp_tree_links *links, size_t node, int *depth) {
    if (links[node].first_child) {
        ++*depth;
        return links[node].first_child;
    }
    for (; node && !links[node].next_sibling; --*depth)
        node = links[node].parent;
    return links[node].next_sibling;
}

#endif
