/* Keeps the measurements of a process that may never reach a merged report. */
#ifndef TALP_SALVAGE_SALVAGE_H
#define TALP_SALVAGE_SALVAGE_H

#include "output/saved.h"

/* For a process that is about to end, or to leave MPI unmerged: saves its figures, unless they are
 * in a report, and says where on stderr. The first reason stands. Safe in a signal handler. */
void talp_salvage_save(talp_saved_state reason);

/* The same, if it may yet go on: what it saves later replaces this, and a report removes it. */
void talp_salvage_save_for_now(talp_saved_state reason);

/* For the thread that takes them. */
void talp_salvage_snapshot(void);

/* On every rank, once PMPI_Finalize has returned. After a merged report it removes the snapshots.
 * After talp_salvage_save, one rank merges the run's files and publishes. */
void talp_salvage_after_mpi(void);

/* The rest is for the monitor. */

/* At the exit of a rank whose MPI_Finalize we cannot see. The first rank waits a little for the
 * others' files, merges them and publishes. */
void talp_salvage_end_without_barrier(void);

/* When it starts, when its settings change and when MPI begins; under its lock. */
void talp_salvage_plan(void);

/* The figures are in a report, so what was saved goes and nothing more is. */
void talp_salvage_discard(void);

/* In the child of a fork. */
void talp_salvage_disown(void);

#endif
