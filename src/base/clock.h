/* The clock: ticks since measuring began. It stands still while measuring is paused, which is all
 * that pausing takes. Reading and scaling it are safe in a signal handler. */
#ifndef TALP_CLOCK_H
#define TALP_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "src/base/atomics.h"

typedef int64_t talp_ticks;

/* Written under the monitor's lock, at start, pause and resume; and by talp_clock_skip. */
typedef struct {
    _Atomic bool direct;       /* running, on the cycle counter */
    _Atomic int64_t running;   /* 1, or 0 while paused: what one event adds to a count */
    _Atomic talp_ticks offset; /* the source's reading at tick 0, plus all pauses */
} talp_clock_state;

extern talp_clock_state talp_clock TALP_HIDDEN;

static inline talp_ticks talp_cycle_counter(void) {
#if defined(__x86_64__)
    return (talp_ticks)__builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    talp_ticks cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
#else
    return 0; /* never chosen as the source */
#endif
}

/* The next reading waits for earlier instructions, which it may otherwise overtake. */
static inline void talp_clock_fence(void) {
#if defined(__x86_64__)
    __asm__ volatile("lfence" ::: "memory");
#elif defined(__aarch64__)
    __asm__ volatile("dsb ld; isb" ::: "memory");
#endif
}

talp_ticks talp_clock_now_indirect(void);

/* False unless the clock runs on the cycle counter. */
TALP_HOT_INLINE bool talp_clock_now_directly(talp_ticks *now) {
    if (TALP_UNLIKELY(!TALP_ACQUIRE(talp_clock.direct)))
        return false;
    *now = talp_cycle_counter() - TALP_PEEK(talp_clock.offset);
    return true;
}

static inline talp_ticks talp_clock_now(void) {
    talp_ticks now;
    return TALP_LIKELY(talp_clock_now_directly(&now)) ? now : talp_clock_now_indirect();
}

/* Makes this moment tick 0. Cheap enough for load time. */
void talp_clock_mark_origin(void);

/* Chooses the source and sets the clock running from the origin. `toggles` is called under the
 * monitor's lock whenever the clock is about to stop, or has resumed. */
void talp_clock_start(void (*toggles)(bool running));

/* Replaces the source by one that counts nanoseconds. For tests, before the clock starts. */
void talp_clock_inject(int64_t (*read_ns)(void));
bool talp_clock_is_injected(void);

/* Sets the running clock back by a time in which no thread has used a reading of it. */
void talp_clock_skip(talp_ticks ticks);

/* The clock runs when no reason to hold it is left. */
typedef enum {
    TALP_HOLD_PAUSED = 1, /* by the application */
    TALP_HOLD_ENDED = 2,
} talp_clock_hold;

/* Each returns false if that reason was already set, or already clear. They bring their own guard.
 */
bool talp_clock_pause(talp_clock_hold reason);
bool talp_clock_resume(talp_clock_hold reason);

/* Nanoseconds per tick in fixed point, since hot paths must raise no floating-point flag. */
typedef int64_t talp_scale;
enum { TALP_SCALE_BITS = 52 };
#define TALP_SCALE_ONE ((talp_scale)1 << TALP_SCALE_BITS)

__extension__ typedef __int128 talp_int128;

static inline int64_t talp_scaled(talp_ticks ticks, talp_scale scale) {
    return (int64_t)((talp_int128)ticks * scale >> TALP_SCALE_BITS);
}

static inline talp_ticks talp_ticks_of(int64_t ns, talp_scale scale) {
    return scale > 0 ? (talp_ticks)((talp_int128)ns * TALP_SCALE_ONE / scale) : 0;
}

/* Measured against CLOCK_MONOTONIC from the origin to now; costs a few clock readings. */
talp_scale talp_clock_scale(void);

/* The same, for guarded code. */
double talp_clock_ns_per_tick(void);

/* Quicker than both: it is measured again only each time the run doubles in length. */
talp_scale talp_clock_recent_scale(talp_ticks now);

/* CLOCK_MONOTONIC now and at tick 0, in nanoseconds. */
int64_t talp_monotonic_ns(void);
int64_t talp_clock_origin_ns(void);

/* The origin and the present, in seconds since 1970. */
int64_t talp_clock_origin_unix(void);
int64_t talp_clock_now_unix(void);

#endif
