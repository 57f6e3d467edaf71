/* A region's process records as bars, and bars that stand for several. */
#ifndef TALP_REPORT_HTML_RANK_BARS_H
#define TALP_REPORT_HTML_RANK_BARS_H

#include "src/report/html/bars.h"
#include "src/report/run.h"

typedef struct {
    int64_t rank;
    double node; /* -1 if unknown */
    const char *hostname;
    double cpus;
    talp_bar bar; /* per CPU; `least` and `most` are both its time outside MPI, or NaN */
} talp_rank_bar;

typedef struct {
    talp_rank_bar *items; /* to free; by node, then by rank */
    size_t count;
    size_t node_count;
} talp_rank_bars;

/* None unless the run has the record of every process that entered the region. */
talp_rank_bars talp_rank_bars_of(const talp_run *run, const talp_row *region);

/* The mean, weighted by CPUs, with a whisker that spans the ranks' times outside MPI. */
talp_bar talp_bar_of_ranks(const talp_rank_bar *ranks, size_t count);

#endif
