#include "src/report/query/outline.h"

#include <stdlib.h>

#include "metrics/tree_links.h"

static const talp_entry no_path = {.text = "(no path)"};
static const talp_entry one_of_several = {.text = "|-"};

/* The rows of one path. They are counted from 1 here, so that 0 is none. */
typedef struct {
    size_t first_row;
    size_t last_row;
    bool linked;
} path_rows;

/* A path without rows of its own takes its place from the first row below it. */
static void link_paths(talp_tree_links *links, path_rows *rows_of, const talp_trie *paths,
                       const uint32_t *path_of, size_t rows, bool sorted) {
    for (size_t row = 0; row < rows; row++)
        for (uint32_t node = path_of[row]; node && !rows_of[node].linked;
             node = paths->nodes[node].parent) {
            if (sorted && node != path_of[row] && rows_of[node].first_row)
                break;
            talp_tree_append(links, paths->nodes[node].parent, node);
            rows_of[node].linked = true;
        }
}

static void add_line(talp_outline *outline, talp_branch line) {
    outline->lines = talp_grown(outline->lines, outline->count, sizeof line);
    outline->lines[outline->count++] = line;
}

static void add_path(talp_outline *outline, const talp_entry *label, size_t depth,
                     const path_rows *path, const size_t *next_row) {
    bool single = path->first_row && path->first_row == path->last_row;
    add_line(outline, (talp_branch){label, depth, single ? path->first_row - 1 : TALP_NO_ROW});
    for (size_t row = path->first_row; row && !single; row = next_row[row])
        add_line(outline, (talp_branch){&one_of_several, depth + 1, row - 1});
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

    path_rows *rows_of = talp_array(outline.paths.count + 1, sizeof *rows_of);
    size_t *next_row = talp_array(rows->count + 1, sizeof *next_row);
    for (size_t row = 1; row <= rows->count; row++) {
        path_rows *path = &rows_of[path_of[row - 1]];
        *(path->last_row ? &next_row[path->last_row] : &path->first_row) = row;
        path->last_row = row;
    }
    talp_tree_links *links = talp_array(outline.paths.count + 1, sizeof *links);
    link_paths(links, rows_of, &outline.paths, path_of, rows->count,
               columns->query->clauses[TALP_CALQL_ORDER_BY].count > 0);
    int depth = -1;
    for (size_t node = 0; (node = talp_tree_next(links, node, &depth));)
        add_path(&outline, &outline.paths.nodes[node].entry, (size_t)depth, &rows_of[node],
                 next_row);
    if (rows_of[0].first_row)
        add_path(&outline, &no_path, 0, &rows_of[0], next_row);
    free(links);
    free(path_of);
    free(rows_of);
    free(next_row);
    return outline;
}

void talp_outline_free(talp_outline *outline) {
    free(outline->lines);
    talp_trie_free(&outline->paths);
}
