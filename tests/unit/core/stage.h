/* The real monitor on a fake clock. One thread plays every part, so each value is exact. */
#ifndef TALP_TESTS_STAGE_H
#define TALP_TESTS_STAGE_H

#include "metrics/profile.h"
#include "src/core/team.h"
#include "tests/unit/unit.h"

enum { STAGE_THREADS = 6 };

#define VALUE(row, field) ((row).value[TALP_F_##field])

/* Begins a new run as the main thread, on one CPU. Regions of earlier runs remain. */
void stage_begin(void);

void advance(int64_t ns);

/* From here on the caller is this thread: 0 is the main one, the rest are workers. */
talp_thread *as_thread(int number);

/* The current thread spends this long in one MPI call. */
void mpi_call(int64_t ns);

/* The report's row for a region, and for a path given by its names and then NULL. */
talp_row region_row(const char *name);
talp_row path_row(const char *name, ...);

void assert_parts_sum(const talp_row *row);

#endif
