/* The perf_event descriptors that PAPI opens. Left alone, it takes the lowest free numbers, and
 * goes on using them after the application has closed them and opened its own files there. */
#ifndef TALP_COUNTERS_PERF_FILES_H
#define TALP_COUNTERS_PERF_FILES_H

#include <stdbool.h>
#include <stdint.h>

#include "src/core/ledger.h"

/* A derived event takes several descriptors. */
enum { TALP_MAX_PERF_FILES = 3 * TALP_MAX_COUNTERS };

/* One thread's. */
typedef struct {
    struct {
        int number;
        uint64_t event_id; /* the kernel's; all perf_event descriptors have the same inode */
    } open[TALP_MAX_PERF_FILES];
    int count;
    bool was_closed; /* by the application */
} talp_perf_files;

/* Redirects the calls on descriptors in our private copy of PAPI, which holds this address. */
bool talp_perf_files_intercept(const void *in_papi);

/* From now on the calling thread's descriptors are listed in `files`, which is emptied; or in
 * nothing if it is NULL. */
void talp_perf_files_track(talp_perf_files *files);

/* False if another thread's descriptors would reach into the last quarter of the process's limit,
 * which is left to the application. */
bool talp_perf_files_have_room(void);

#endif
