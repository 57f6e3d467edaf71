#include "output/timers.h"

#include <stdlib.h>

#include "output/escape.h"
#include "output/grid.h"
#include "output/number.h"

typedef struct {
    double order;
    size_t index;
} place;

static int by_order(const void *left, const void *right) {
    double difference = ((const place *)left)->order - ((const place *)right)->order;
    return (difference > 0) - (difference < 0);
}

static talp_number seconds(double ns) {
    return talp_format_fixed(ns / 1e9, 6);
}

static void write_heading(talp_page *page, const talp_profile *profile, const place *first) {
    talp_row row;
    talp_profile_get(profile, TALP_T_RUN, 0, &row);
    int ranks = (int)row.value[TALP_F_PROCESSES];
    int world = (int)row.value[TALP_F_WORLD_SIZE];
    if (ranks < world)
        fprintf(page->out, "Timers of %d of %d ranks\n", ranks, world);
    else
        fprintf(page->out, "Timers of %d %s\n", ranks,
                !world       ? "process"
                : ranks == 1 ? "rank"
                             : "ranks");
    if (first) {
        talp_profile_get(profile, TALP_T_TREE, first->index, &row);
        double total = row.value[TALP_F_MAX_INCLUSIVE];
        fputs("Total (", page->out);
        talp_put_terminal(page->out, row.texts[0]);
        fprintf(page->out, "): %s%s\n", seconds(total).text, isnan(total) ? "" : " s");
    }
    for (size_t index = 0; index < talp_profile_count(profile, TALP_T_METADATA); index++) {
        talp_profile_get(profile, TALP_T_METADATA, index, &row);
        talp_put_terminal(page->out, row.texts[0]);
        fputs(": ", page->out);
        talp_put_terminal(page->out, row.texts[1]);
        fputc('\n', page->out);
    }
}

static void write_table(talp_page *page, const talp_profile *profile, const place *places,
                        size_t count) {
    static const char *const headings[] = {"Timer",        "Ranks",        "Calls",
                                           "Wall max (s)", "Wall avg (s)", "Wall min (s)"};
    /* Scripts read this table, so each timer keeps to one line however long its name. */
    talp_grid grid = {.columns = "lrrrrr"};
    talp_grid_add_headings(&grid, headings);
    for (size_t at = 0; at < count; at++) {
        talp_row row;
        talp_profile_get(profile, TALP_T_TREE, places[at].index, &row);
        const double *value = row.value;
        talp_grid_add(&grid, row.texts[0]);
        talp_grid_add(&grid, talp_format_fixed(value[TALP_F_PROCESSES], 0).text);
        talp_grid_add(&grid, talp_format_fixed(value[TALP_F_MAX_CALLS], 0).text);
        talp_grid_add(&grid, seconds(value[TALP_F_MAX_INCLUSIVE]).text);
        talp_grid_add(&grid, seconds(value[TALP_F_INCLUSIVE] / value[TALP_F_PROCESSES]).text);
        talp_grid_add(&grid, seconds(value[TALP_F_MIN_INCLUSIVE]).text);
    }
    fputc('\n', page->out);
    talp_grid_print(&grid, page);
}

bool talp_timers_write(FILE *out, const talp_profile *profile) {
    size_t count = talp_profile_count(profile, TALP_T_TREE);
    place *places = calloc(count + 1, sizeof *places);
    if (!places)
        return false;
    for (size_t index = 0; index < count; index++) {
        talp_row row;
        talp_profile_get(profile, TALP_T_TREE, index, &row);
        places[index] = (place){row.value[TALP_F_VISIT_ORDER], index};
    }
    qsort(places, count, sizeof *places, by_order);
    /* Never in colour: Open MPI gives a rank a terminal even when the job's output is a file. */
    talp_page page = {.out = out, .width = TALP_PAGE_WIDTH, .whole_names = true};
    write_heading(&page, profile, count ? places : NULL);
    if (count)
        write_table(&page, profile, places, count);
    free(places);
    return !page.failed;
}
