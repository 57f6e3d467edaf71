/* A timer on the CPU time of each thread. A thread that sleeps uses none, so nothing wakes it.
 * Under the lock, except for talp_timer_periods. */
#ifndef TALP_SAMPLING_TIMERS_H
#define TALP_SAMPLING_TIMERS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TALP_MAX_TIMER_SETS = 8 };

typedef struct {
    int index; /* among the sets that exist */
    int64_t period_ns;
    int error; /* why a thread last went without a timer, or 0 */

    struct talp_thread_timer *items; /* by thread id */
    size_t count;
    size_t capacity;
    uint64_t random;
} talp_timers;

/* Whether the timers count time in the kernel too. An older kernel would send their signal from
 * inside a system call, and so make that fail; there they count user time alone. */
bool talp_timers_count_system_time(void);

/* Gives a thread a timer, and returns false if it has one or has ended. Up to `missed_ns` of the
 * CPU time that it has used so far are added to its first sample. */
bool talp_timers_add(talp_timers *timers, int tid, int64_t missed_ns);

/* Does that for all threads, and deletes the timers of those that have ended. Returns whether any
 * thread was new. */
bool talp_timers_follow(talp_timers *timers, int64_t missed_ns);

void talp_timers_delete(talp_timers *timers);

/* In the handler: the periods that a signal stands for, and the index of its set. The kernel looks
 * at the timers once a tick, so they may be many. */
int64_t talp_timer_periods(const siginfo_t *info, int *index);

#endif
