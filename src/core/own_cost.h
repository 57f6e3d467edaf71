/* What measuring costs a thread, measured as it happens.
 *
 * An event reads the clock twice. From its second reading until it returns, talp's code runs in
 * time that the ledger takes for useful. That is the event's tail. It depends on the state of the
 * caches, so no loop at the start could tell it. Instead, one event in TALP_TAIL_PERIOD reads the
 * clock once more as it returns. The next events of its kind begin earlier by the typical tail
 * (talp_stretch_end_early), which moves that time from useful time to the event's own.
 *
 * Nothing here uses floating point. */
#ifndef TALP_OWN_COST_H
#define TALP_OWN_COST_H

#include "src/base/clock.h"

typedef enum {
    TALP_TAIL_MPI,
    TALP_TAIL_RECORDED_MPI,
    TALP_TAIL_REGION,  /* a region has no time of its own that could take it */
    TALP_TAIL_RUNTIME, /* the OpenMP runtime's */
    TALP_TAIL_TEAM,    /* from a fork to its join */
    TALP_TAIL_KINDS
} talp_tail_kind;

/* A prime, which keeps step with few loops. */
enum { TALP_TAIL_PERIOD = 61 };

/* Begins as zeros, and is written by its thread alone. Times are ticks. */
typedef struct {
    struct {
        uint8_t events; /* since the last one that was measured */
        uint16_t typical;
    } tails[TALP_TAIL_KINDS];
    _Atomic talp_ticks spent;
} talp_own_cost;

/* Times a reading of the clock. Until then, nothing costs anything. */
void talp_own_cost_calibrate(void);

/* The ticks of so many readings, each after talp_clock_fence or not. */
talp_ticks talp_own_cost_of_readings(int64_t count, bool are_fenced);

void talp_own_cost_note_tail(talp_own_cost *cost, talp_tail_kind kind, talp_ticks tail);

/* For work that is timed whenever it is done. */
void talp_own_cost_add(talp_own_cost *cost, talp_ticks ticks);

/* The same for a signal's handler, with a guess at the kernel's part. */
void talp_own_cost_add_signal(talp_own_cost *cost, talp_ticks ticks);

/* For events that read the clock twice, and are too brief for a look at their tail to pay. Their
 * booking is taken to cost as much again. */
void talp_own_cost_add_brief(talp_own_cost *cost, int64_t events);

/* For events that are only counted, without the clock. */
void talp_own_cost_add_untimed(talp_own_cost *cost, int64_t events);

#endif
