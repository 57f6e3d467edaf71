/* Books a thread's calls on files: in the file table, and as the part IO of its ledger. A wrapper
 * calls one of the `begin` functions and, if that gave true, talp_io_end after the real call.
 * All are safe in a signal handler and keep errno. */
#ifndef TALP_IO_CALLS_H
#define TALP_IO_CALLS_H

#include "src/sources/io/descriptors.h"

/* Until this is set, the wrappers only forward. It is never cleared. */
extern _Atomic bool talp_io_is_watched TALP_HIDDEN;

/* Lives in the wrapper's stack frame, where it shows that the call has not been left. */
typedef struct {
    uintptr_t seal;
    talp_io_target target;
    int unchecked;          /* the descriptor, if `target` came from the cache; else -1 */
    bool is_wait;           /* it is on a pipe, a socket or a terminal */
    bool was_in_wait;       /* then, talp_is_in_wait before it */
    talp_ticks waits_since; /* then, its begin */
} talp_io_frame;

/* False if the call is not to be booked: it is made by MPI, by talp, or within another call on a
 * file. One that is on no file is followed only as a wait. Unless `may_presume`, a presumed target
 * is verified first. */
bool talp_io_begin_on(talp_io_frame *frame, int descriptor, bool may_presume);

/* The same for a call that closes the descriptor, which is forgotten. One that no call has used is
 * not looked up: programs close all that they might have. */
bool talp_io_begin_close(talp_io_frame *frame, int descriptor);

/* For a call whose file is known only afterwards. Set the frame's target before the end. */
bool talp_io_begin(talp_io_frame *frame);

/* In such a call, after the real one: the target of a descriptor that it has used. */
talp_io_target talp_io_target_in_call(int descriptor);

/* `bytes` is what a read or a write returned. */
void talp_io_end(talp_io_frame *frame, talp_io_kind kind, int64_t bytes);

/* Before the end of a call that moved bytes between two descriptors: books those of one side,
 * without time. */
void talp_io_add_bytes(const talp_io_frame *frame, talp_io_target target, talp_io_kind kind,
                       int64_t bytes);

/* The calling thread's next call looks again at whether it is to be booked. */
void talp_io_end_quick_calls(void);

/* As the calling thread or its measuring ends. Forgets a call that it has left without returning.
 */
void talp_io_abandon(void);

/* Sets talp_io_is_watched. */
void talp_io_watch(void);

/* As the monitor starts, and if Global reaches back to the load: gives the first thread's ledger
 * what that thread has done since. */
void talp_io_book_early_calls(void);

/* The time that threads which are not counted spent in calls on files without a CPU, in
 * nanoseconds. Only calls that were likely to be long are looked at. */
int64_t talp_io_other_threads_off_cpu(void);

#endif
