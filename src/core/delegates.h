/* Delegates: threads that do a process's work while its main thread waits for them.
 *
 * For the length of such a wait, the main thread's ledger takes over what the working thread's
 * gains, as it does from a team. So Global, and the regions that are open around the wait, have
 * that thread's MPI time and teams. A thread that was waited for during most of its active time is
 * a delegate: its regions, call sites and constructs count as the main thread's do. A progress
 * thread is none, since the main thread does not wait for it.
 *
 * Nothing here takes a lock, and only talp_wait_end allocates. */
#ifndef TALP_DELEGATES_H
#define TALP_DELEGATES_H

#include "src/core/thread.h"

typedef enum {
    TALP_WAIT_FOR_THREAD, /* a join, a condition variable, a semaphore or a futex */
    TALP_WAIT_FOR_TIME,   /* a sleep, which waits for another thread only by the circumstances */
} talp_wait_kind;

/* Around a wait of the calling thread, outside MPI and parallel regions. The first thread may call
 * them before the monitor starts. A wait that was left by longjmp ends as the next begins. */
void talp_wait_begin(talp_thread *thread, talp_wait_kind kind, talp_ticks now);
void talp_wait_end(talp_thread *thread, talp_ticks now);

/* The same, if no other thread can have stood for this wait. Otherwise it does nothing, and gives
 * false. */
bool talp_wait_end_alone(talp_thread *thread, talp_ticks now);

/* The same pair for the first thread, while the clock has yet to start. Afterwards talp_wait_end
 * ends such a wait. */
void talp_early_wait_begin(talp_wait_kind kind);
void talp_early_wait_end(void);

/* Until when other threads' time stands for the thread's present wait; 0 if it does not. Until the
 * wait `ends`, a delegate that is itself waiting answers for that time. */
talp_ticks talp_wait_covered_until(const talp_thread *thread, talp_ticks now, bool ends);

/* In a thread that is no OpenMP worker: it has taken a record, or is about to end. */
void talp_delegate_thread_begins(talp_thread *thread);
void talp_delegate_thread_ends(talp_thread *thread);

/* Decides anew which threads are delegates. Safe from any thread and in a signal handler. */
void talp_delegates_review(talp_ticks now);

/* The same now and then, from an event of the calling thread that depends on whether it counts. */
void talp_delegates_review_for(talp_thread *thread, talp_ticks now);

typedef struct {
    talp_ticks active;
    talp_ticks beside; /* the part of that in which the main thread did not wait for it */
} talp_delegate_time;

talp_delegate_time talp_delegate_time_of(const talp_thread *thread, talp_ticks now);

/* Whether it is too early to tell that the thread is none, or a worker that it works for none. */
bool talp_may_become_delegate(const talp_thread *thread, talp_ticks now);

/* At a thread's first event: the part of the main thread's present wait for which no other thread
 * stands. It is given out once. */
talp_ticks talp_delegates_claim_wait(const talp_thread *thread, talp_ticks now);

/* Whether this is the main thread, and it waits. */
bool talp_main_thread_waits(const talp_thread *thread);

/* In that thread: whether it is a delegate, or the main thread may be waiting for it now. */
bool talp_thread_stands_in(talp_thread *thread);

/* Adds what the main thread's present wait has taken over so far. */
void talp_delegates_add_wait(talp_ticks now, talp_amounts *amounts);

/* The delegates' MPI calls that the main thread's ledger lacks, having been made between its waits.
 * Negative if it has calls of threads that turned out to be no delegates. */
int64_t talp_delegates_other_calls(talp_ticks now);

/* The main thread, or while that waits, a delegate that is in a parallel region. */
const talp_thread *talp_forking_thread(void);

#endif
