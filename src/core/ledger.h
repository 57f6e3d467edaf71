/* A thread's ledger: where its time has gone since it was first seen. Regions are differences of
 * two readings of it, so an event costs the same however many regions are open. */
#ifndef TALP_LEDGER_H
#define TALP_LEDGER_H

#include "metrics/parts.h"
#include "src/base/clock.h"
#include "src/base/span.h"

/* Cycles, instructions and the events of --talp-papi-events. */
enum { TALP_MAX_COUNTERS = 10 };

typedef enum {
    /* Every region follows these three. */
    TALP_SLOT_ELAPSED, /* the clock itself: always open */
    TALP_SLOT_MPI,
    TALP_SLOT_MPI_CALLS, /* here and below, counts include those of the teams that it forked */

    /* The wide slots: a region follows them only once one changes while it is open, so call
     * talp_thread_widen before changing one. */
    TALP_SLOT_RUNTIME, /* in the OpenMP runtime, or idle as one of its workers */
    TALP_SLOT_LOCK,    /* the part of RUNTIME that waited for locks */
    TALP_SLOT_TASKS,
    TALP_SLOT_PARALLELS,
    TALP_SLOT_MPI_IN_TEAM, /* the part of MPI that was inside parallel regions */
    TALP_SLOT_SCHEDULING,  /* of the teams that it forked */
    /* The other members of the teams that it forked, added at each join. */
    TALP_SLOT_WORKER_TIME,
    TALP_SLOT_WORKER_MPI,
    TALP_SLOT_WORKER_RUNTIME,
    TALP_SLOT_WORKER_LOCK,
    TALP_SLOT_HELD_UP, /* the part of those teams' runtime that waited for a member's MPI call */
    /* The part of all the above from teams larger than the process's share of its CPUs. */
    TALP_SLOT_OVERSIZE_ELAPSED,
#define TEAM_PART(id, ...) TALP_SLOT_##id##_OVERSIZE,
#include "metrics/parts.def"
/* The parts that sources time, outside parallel regions. */
#define TIMED_PART(id, ...) TALP_SLOT_##id##_SERIAL,
#include "metrics/parts.def"

    /* From here on: kept by sources, and summed over all threads of a region. */
    TALP_SLOT_GPU_CALLS,
    TALP_SLOT_IO_CALLS,
    TALP_SLOT_BYTES_READ,
    TALP_SLOT_BYTES_WRITTEN,
#define TIMED_PART(id, ...) TALP_SLOT_##id##_IN_TEAM,
#include "metrics/parts.def"
    TALP_SLOT_COUNTERS,
    TALP_SLOT_COUNT = TALP_SLOT_COUNTERS + TALP_MAX_COUNTERS,

    TALP_FIRST_SUMMED_SLOT = TALP_SLOT_GPU_CALLS,
    TALP_NARROW_SLOTS = TALP_SLOT_RUNTIME,
    TALP_WIDE_SLOTS = TALP_SLOT_COUNT - TALP_NARROW_SLOTS,
} talp_slot;

/* The slots of each part; 0 for those that it lacks. */
static const struct {
    talp_slot oversize;
    talp_slot serial;
    talp_slot in_team;
} talp_part_slots[TALP_PART_COUNT] = {
#define TEAM_PART(id, ...) [TALP_PART_##id] = {.oversize = TALP_SLOT_##id##_OVERSIZE},
#define TIMED_PART(id, ...) \
    [TALP_PART_##id] = {.serial = TALP_SLOT_##id##_SERIAL, .in_team = TALP_SLOT_##id##_IN_TEAM},
#include "metrics/parts.def"
};

/* Written by its thread alone, and read by anyone. An open slot runs with the clock. */
typedef struct {
    talp_span slot[TALP_SLOT_COUNT];
} talp_ledger;

/* A reading of a ledger, or the difference of two. */
typedef struct {
    int64_t slot[TALP_SLOT_COUNT];
} talp_amounts;

static inline int64_t talp_ledger_slot(const talp_ledger *ledger, talp_slot slot, talp_ticks now) {
    bool is_never_open =
        slot == TALP_SLOT_MPI_CALLS || (slot >= TALP_SLOT_TASKS && slot <= TALP_SLOT_HELD_UP);
    return talp_span_read(&ledger->slot[slot], is_never_open ? 0 : now);
}

static inline void talp_ledger_read(const talp_ledger *ledger, talp_ticks now, talp_amounts *out) {
    for (talp_slot slot = 0; slot < TALP_SLOT_COUNT; slot++)
        out->slot[slot] = talp_span_read(&ledger->slot[slot], now);
}

/* Counts one event, unless measuring is paused. */
static inline void talp_ledger_count(talp_ledger *ledger, talp_slot slot) {
    talp_span_add(&ledger->slot[slot], TALP_LOAD(talp_clock.running));
}

static inline bool talp_ledger_in_mpi(const talp_ledger *ledger) {
    return talp_span_is_open(&ledger->slot[TALP_SLOT_MPI]);
}

/* Only the outermost MPI call of a thread enters and leaves. */
static inline void talp_ledger_enter_mpi(talp_ledger *ledger, talp_ticks now) {
    talp_span_open(&ledger->slot[TALP_SLOT_MPI], now);
    talp_ledger_count(ledger, TALP_SLOT_MPI_CALLS);
}

static inline void talp_ledger_leave_mpi(talp_ledger *ledger, talp_ticks now) {
    talp_span_end(&ledger->slot[TALP_SLOT_MPI], now);
}

#endif
