#include "src/report/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "output/number.h"

static const double first_delay_s = 0.5;
static const double interval_s = 0.1;

enum { LINE_WIDTH = 48 };

static double now_s(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

talp_progress talp_progress_start(const char *step, const char *unit, uint64_t total) {
    return (talp_progress){.step = step,
                           .unit = unit,
                           .total = total,
                           .due_s = now_s() + first_delay_s,
                           .wanted = isatty(STDERR_FILENO)};
}

void talp_progress_update(talp_progress *progress, uint64_t done) {
    if (!progress->wanted || now_s() < progress->due_s)
        return;
    char line[2 * sizeof(talp_number) + LINE_WIDTH];
    if (progress->total && done <= progress->total)
        snprintf(line, sizeof line, "%s: %.0f%% of %s %s", progress->step,
                 100.0 * (double)done / (double)progress->total,
                 talp_format_count((double)progress->total).text, progress->unit);
    else
        snprintf(line, sizeof line, "%s: %s %s", progress->step,
                 talp_format_count((double)done).text, progress->unit);
    fprintf(stderr, "\r%-*.*s", LINE_WIDTH, LINE_WIDTH, line);
    progress->due_s = now_s() + interval_s;
    progress->shown = true;
}

void talp_progress_clear(talp_progress *progress) {
    if (progress->shown)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
    progress->shown = false;
}
