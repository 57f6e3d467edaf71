/* The stretches of time for which a config ran. The monitor's tallies only ever grow, so a window
 * is their differences between each start and stop, and costs nothing in between.
 * Everything here is called under the lock, but for reading the NULL window, which is the whole
 * run. */
#ifndef TALP_CALIPER_WINDOW_H
#define TALP_CALIPER_WINDOW_H

#include "src/api/caliper/probe.h"

/* Of one thread in one path or function. Times are ticks. */
typedef struct {
    int64_t time;
    int64_t exclusive;
    int64_t calls;
    int64_t read;
    int64_t written;
    int64_t peak;
    int64_t gpu_ns;
} talp_cali_amounts;

/* All zero has not run yet. */
typedef struct talp_cali_window {
    talp_pair_map offsets; /* from a tally or probe to the amounts to add to its present ones */
    talp_ticks offset;     /* the same for the clock */
    bool running;
    bool failed; /* for lack of memory, so its figures are wrong */
    struct talp_cali_window *next_running;
} talp_cali_window;

void talp_cali_window_start(talp_cali_window *window);
void talp_cali_window_stop(talp_cali_window *window);

/* Of one that is not running. */
void talp_cali_window_free(talp_cali_window *window);

talp_ticks talp_cali_window_length(const talp_cali_window *window, talp_ticks now);
int64_t talp_cali_window_gpu_ns(const talp_cali_window *window, const talp_path *path);
talp_cali_amounts talp_cali_window_tally(const talp_cali_window *window, const talp_tally *tally,
                                         talp_ticks now);
talp_cali_amounts talp_cali_window_probe(const talp_cali_window *window,
                                         const talp_cali_probe *probe, talp_ticks now);

#endif
