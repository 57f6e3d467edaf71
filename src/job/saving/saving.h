/* Keeps the figures of a process until a report holds them: the moves of src/core/state.h to SAVED
 * and to FINISHED. All of these bring their own guard. They are safe in a signal handler, but for
 * talp_saving_plan and the snapshots', and for an ending that is not `restricted`. */
#ifndef TALP_SAVING_SAVING_H
#define TALP_SAVING_SAVING_H

#include "saved/merge.h"

/* When the monitor starts, when its settings change and when MPI begins; under its lock. */
void talp_saving_plan(void);

/* Whether the other ranks may count on this one to come to the meeting in MPI_Finalize. */
bool talp_saving_will_meet(void);

/* For a process that is about to end, or to leave MPI unmerged: saves its figures, unless they are
 * in a report, and says where on stderr. The first reason stands. */
void talp_save_for_good(talp_saved_state reason);

/* The same, if it may yet go on: what it saves later replaces this, and a report removes it. */
void talp_save_for_now(talp_saved_state reason);

/* For a process that ends after it has saved: says where, unless that has been said. */
void talp_saving_print_folder(void);

/* The figures are in a report, so what was saved goes and nothing more is. */
void talp_saving_discard(void);

/* The report could not be written, so the last figures are saved and stay. */
void talp_saving_keep(void);

/* For a process without MPI whose ending is restricted: reports, and then discards or keeps. */
void talp_saving_report_in_child(void);

/* On every rank, once PMPI_Finalize has returned. If they saved there, one rank merges the run's
 * files and publishes. */
void talp_saving_after_mpi(bool restricted);

/* The same at the exit of a rank whose MPI_Finalize did not reach us. It waits a little for the
 * others. */
void talp_saving_end_without_barrier(bool restricted);

/* Saves or removes the figures. No snapshot is taken between the two calls. */
void talp_saving_before_exec(bool keeps_figures);
void talp_saving_after_failed_exec(void);

/* In the child of a fork. */
void talp_saving_after_fork(void);

/* For the thread that takes snapshots. The first is false if none is wanted now. The last is
 * for the first rank, and returns whether there is no need to call it again. */
bool talp_saving_begin_snapshot(talp_saver *saver);
void talp_saving_write_snapshot(const void *bytes, size_t size);
bool talp_saving_check_peers(void);

#endif
