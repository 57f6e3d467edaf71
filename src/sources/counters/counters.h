/* What the rest of the monitor needs to know of the counters. */
#ifndef TALP_COUNTERS_COUNTERS_H
#define TALP_COUNTERS_COUNTERS_H

/* An estimate of what reading them has cost so far, on all threads. Safe in a signal handler. */
double talp_counters_overhead_ns(void);

#endif
