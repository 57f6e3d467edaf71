/* Divides useful time by what the kernel did with the main thread and its OpenMP threads: it fills
 * the CHARGED_PARTs of metrics/parts.def. These functions are safe in a signal handler. */
#ifndef TALP_ACCOUNT_H
#define TALP_ACCOUNT_H

#include "src/core/path.h"

/* What those threads have waited for a CPU within Global, in useful time or not, as of the last
 * talp_instant_now. In nanoseconds; -1 if the kernel does not tell. */
int64_t talp_account_queued_ns(void);

/* For how long, at most, no thread has run, waited for a CPU or had an event. In nanoseconds. */
int64_t talp_account_all_asleep_ns(void);

/* Charges the calling thread's present stretch so far, if its last reading is older than that. */
void talp_account_catch_up(int64_t least_ns);

/* The calling thread's stretch, which is about to end, has been a sleep or a wait. Before
 * `blocked_since`, that was no loss of its own. */
void talp_account_note_wait(const talp_thread *thread, talp_ticks blocked_since, talp_ticks now);

/* A delegate's system time, or its wait for a CPU, before its first event, if it used files then.
 * Global has that as blocked time, like any wait for a thread that it does not follow. */
int64_t talp_account_handed_over_ns(const talp_thread *thread, talp_charge_kind kind);

/* What Global was charged in a lump at the end, though it was spent all through the run. */
talp_ticks talp_account_drained(talp_charge_kind kind);

/* The path that a thread is in, from any thread. */
talp_path *talp_account_path_of(const talp_thread *thread);

#endif
