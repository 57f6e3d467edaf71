#include "src/report/query/outline.h"

#include <stdlib.h>

static const talp_entry no_path = {.text = "(no path)"};
static const talp_entry one_of_several = {.text = "|-"};

/* Rows are counted from 1 here, so that 0 is none. */
typedef struct {
    size_t first_row;
    size_t last_row;
    uint32_t first_child;
    uint32_t last_child;
    uint32_t next_sibling;
    bool linked;
} junction;

static void link_to_parent(junction *junctions, const talp_trie *paths, uint32_t node) {
    junction *parent = &junctions[paths->nodes[node].parent];
    *(parent->last_child ? &junctions[parent->last_child].next_sibling : &parent->first_child) =
        node;
    parent->last_child = node;
    junctions[node].linked = true;
}

/* A path without rows of its own takes its place from the first row below it. */
static void link_paths(junction *junctions, const talp_trie *paths, const uint32_t *path_of,
                       size_t rows, bool sorted) {
    for (size_t row = 0; row < rows; row++)
        for (uint32_t node = path_of[row]; node && !junctions[node].linked;
             node = paths->nodes[node].parent) {
            if (sorted && node != path_of[row] && junctions[node].first_row)
                break;
            link_to_parent(junctions, paths, node);
        }
}

static void add_line(talp_outline *outline, talp_branch line) {
    outline->lines = talp_grown(outline->lines, outline->count, sizeof line);
    outline->lines[outline->count++] = line;
}

static void add_path(talp_outline *outline, const talp_entry *label, size_t depth,
                     const junction *path, const size_t *next_row) {
    bool single = path->first_row && path->first_row == path->last_row;
    add_line(outline, (talp_branch){label, depth, single ? path->first_row - 1 : TALP_NO_ROW});
    for (size_t row = path->first_row; row && !single; row = next_row[row])
        add_line(outline, (talp_branch){&one_of_several, depth + 1, row - 1});
}

static void add_paths(talp_outline *outline, const junction *junctions, const size_t *next_row) {
    const talp_trie_node *nodes = outline->paths.nodes;
    size_t depth = 0;
    for (uint32_t node = junctions[0].first_child; node;) {
        add_path(outline, &nodes[node].entry, depth, &junctions[node], next_row);
        if (junctions[node].first_child) {
            node = junctions[node].first_child;
            depth++;
            continue;
        }
        for (; node && !junctions[node].next_sibling; depth--)
            node = nodes[node].parent;
        node = junctions[node].next_sibling;
    }
}

talp_outline talp_outline_of(const talp_query_rows *rows, const talp_columns *columns) {
    talp_outline outline = {0};
    uint32_t *path_of = talp_array(rows->count, sizeof *path_of);
    for (size_t row = 0; row < rows->count; row++) {
        talp_record record = talp_query_row(rows, row);
        for (size_t at = 0; at < record.count; at++)
            if (talp_columns_is_level(columns, record.entries[at].attribute))
                path_of[row] = talp_trie_child(&outline.paths, path_of[row], &record.entries[at]);
    }

    junction *junctions = talp_array(outline.paths.count + 1, sizeof *junctions);
    size_t *next_row = talp_array(rows->count + 1, sizeof *next_row);
    for (size_t row = 1; row <= rows->count; row++) {
        junction *path = &junctions[path_of[row - 1]];
        *(path->last_row ? &next_row[path->last_row] : &path->first_row) = row;
        path->last_row = row;
    }
    if (outline.paths.nodes) {
        link_paths(junctions, &outline.paths, path_of, rows->count,
                   columns->query->clauses[TALP_CALQL_ORDER_BY].count > 0);
        add_paths(&outline, junctions, next_row);
    }
    if (junctions[0].first_row)
        add_path(&outline, &no_path, 0, &junctions[0], next_row);
    free(path_of);
    free(junctions);
    free(next_row);
    return outline;
}

void talp_outline_free(talp_outline *outline) {
    free(outline->lines);
    talp_trie_free(&outline->paths);
}
