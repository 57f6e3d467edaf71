/* sample-report: a tree, and a flat list for each column that describes the innermost frame. The
 * names come last, since those of C++ have no bound. */
#include <stdlib.h>

#include "output/caliper/sample_layout.h"
#include "output/escape.h"
#include "output/number.h"

enum { INDENT = 2, DECIMALS = 3, LONGEST_NAME = 160 };

static const double least_share = 0.005;

/* Seconds. Node 0 stands for the whole. */
typedef struct {
    double self;
    double total;
    double most;    /* the total on one rank */
    double on_rank; /* the total on `rank`, so far */
    double rank;
} amounts;

typedef struct {
    FILE *out;
    const talp_sample_layout *file;
    talp_cali_sample_column column;
    amounts *sums;
    size_t *shown; /* nodes, by falling total */
    size_t shown_count;
} table;

static void add_up(const table *tree) {
    for (talp_sample_record each = {0}; talp_sample_next(tree->file, &each);) {
        size_t node = talp_sample_node_of(tree->file, each.ids[tree->column]);
        tree->sums[node].self += each.seconds;
        for (bool goes_on = true; goes_on; node = tree->file->nodes[node].parent) {
            amounts *sum = &tree->sums[node];
            sum->total += each.seconds;
            sum->on_rank = (sum->rank == each.rank ? sum->on_rank : 0) + each.seconds;
            sum->rank = each.rank;
            sum->most = sum->on_rank > sum->most ? sum->on_rank : sum->most;
            goes_on = node != 0;
        }
    }
}

static int by_total(const void *first, const void *second, void *context) {
    const amounts *sums = context;
    size_t a = *(const size_t *)first;
    size_t b = *(const size_t *)second;
    if (sums[a].total != sums[b].total)
        return sums[a].total > sums[b].total ? -1 : 1;
    return (a > b) - (a < b);
}

static void put_seconds(FILE *out, int width, double seconds) {
    fprintf(out, " %*s", width, talp_format_fixed(seconds, DECIMALS).text);
}

static void put_branch(const table *tree, size_t node, int depth) {
    const amounts *sum = &tree->sums[node];
    int ranks = tree->file->samples->ranks;
    fprintf(tree->out, "%6s", talp_format_fixed(100 * sum->total / tree->sums[0].total, 1).text);
    put_seconds(tree->out, 12, sum->total);
    put_seconds(tree->out, 12, sum->self);
    if (ranks) {
        put_seconds(tree->out, 14, sum->total / ranks);
        put_seconds(tree->out, 14, sum->most);
    }
    fprintf(tree->out, "  %*s", INDENT * depth, "");
    talp_put_shortened(tree->out, node ? tree->file->nodes[node].label : "[all]", LONGEST_NAME);
    fputc('\n', tree->out);
    for (size_t at = 0; at < tree->shown_count; at++)
        if (tree->file->nodes[tree->shown[at]].parent == node)
            put_branch(tree, tree->shown[at], depth + 1);
}

static bool put_column(FILE *out, const talp_sample_layout *file, talp_cali_sample_column column) {
    static const char *const headings[TALP_SAMPLE_COLUMN_COUNT] = {"Path", "Call path", "Function",
                                                                   "Module", "Source"};
    table tree = {.out = out,
                  .file = file,
                  .column = column,
                  .sums = calloc(file->count, sizeof *tree.sums),
                  .shown = calloc(file->count, sizeof *tree.shown)};
    bool has_memory = tree.sums && tree.shown;
    if (has_memory) {
        add_up(&tree);
        for (size_t node = 1; node < file->count; node++)
            if (tree.sums[node].total >= least_share * tree.sums[0].total)
                tree.shown[tree.shown_count++] = node;
        qsort_r(tree.shown, tree.shown_count, sizeof *tree.shown, by_total, tree.sums);
    }
    /* A program without regions has no table of them, unless there is no other. */
    if (has_memory && (tree.shown_count || file->samples->columns == TALP_CALI_BIT(column))) {
        fprintf(out, "Time %%   Total time    Self time%s  %s\n",
                file->samples->ranks ? "  Avg time/rank  Max time/rank" : "", headings[column]);
        put_branch(&tree, 0, 0);
        fputc('\n', out);
    }
    free(tree.sums);
    free(tree.shown);
    return has_memory;
}

static bool put_tables(FILE *out, const talp_sample_layout *file) {
    double samples = 0;
    for (talp_sample_record each = {0}; talp_sample_next(file, &each);)
        samples += each.count;
    for (int column = 0; samples && column < TALP_SAMPLE_COLUMN_COUNT; column++)
        if (talp_sample_shows(file, column) && !put_column(out, file, column))
            return false;
    fprintf(out, "%s samples. Times are CPU seconds; what has less than %s is not listed.\n",
            talp_format_integer(samples).text, talp_format_percent(least_share).text);
    return true;
}

bool talp_cali_write_samples_table(FILE *out, const talp_cali_samples *samples) {
    return talp_sample_write_with(put_tables, out, samples);
}
