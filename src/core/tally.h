/* A tally: the part of one thread's ledger that fell inside one region or path. */
#ifndef TALP_TALLY_H
#define TALP_TALLY_H

#include "src/core/thread.h"

/* Written by its scope's thread, read by anyone, never freed. */
typedef struct talp_tally {
    talp_span narrow[TALP_NARROW_SLOTS];
    _Atomic int64_t visits;
    /* Set by another thread that resets the region. The owner clears the tally at its next visit,
     * and until then it counts as empty. */
    _Atomic bool is_forgotten;
    bool is_under_lock;        /* as Global's, which any thread writes under the lock */
    _Atomic(talp_span *) wide; /* TALP_WIDE_SLOTS of them, from when they are first needed */
    _Atomic(talp_tally_scope *) scope; /* changes only for Global, when MPI starts */
    struct talp_tally *next;           /* of the same region or path; set before it is listed */
} talp_tally;

/* The narrow slots of a ledger at one moment. */
typedef struct {
    talp_ticks now;
    int64_t mpi;
    int64_t mpi_calls;
} talp_stamp;

static inline talp_stamp talp_stamp_at(const talp_ledger *ledger, talp_ticks now) {
    return (talp_stamp){now, talp_ledger_slot(ledger, TALP_SLOT_MPI, now),
                        talp_ledger_slot(ledger, TALP_SLOT_MPI_CALLS, 0)};
}

static inline bool talp_tally_is_open(const talp_tally *tally) {
    return talp_span_is_open(&tally->narrow[TALP_SLOT_ELAPSED]);
}

static inline void talp_tally_open(talp_tally *tally, talp_stamp stamp) {
    talp_span_open(&tally->narrow[TALP_SLOT_ELAPSED], stamp.now);
    talp_span_open(&tally->narrow[TALP_SLOT_MPI], stamp.mpi);
    talp_span_open(&tally->narrow[TALP_SLOT_MPI_CALLS], stamp.mpi_calls);
}

/* Returns the new totals. */
static inline talp_stamp talp_tally_close(talp_tally *tally, talp_stamp stamp) {
    talp_stamp total;
    total.mpi_calls = talp_span_close(&tally->narrow[TALP_SLOT_MPI_CALLS], stamp.mpi_calls);
    total.mpi = talp_span_close(&tally->narrow[TALP_SLOT_MPI], stamp.mpi);
    total.now = talp_span_close(&tally->narrow[TALP_SLOT_ELAPSED], stamp.now);
    return total;
}

/* The same for the wide slots, given a reading of the ledger. */
void talp_tally_open_wide(talp_tally *tally, const talp_amounts *ledger);
void talp_tally_close_wide(talp_tally *tally, const talp_amounts *ledger);

/* The totals of its first slots, counting an open visit up to this reading of the ledger. Ask for
 * wide slots only if it has them. */
void talp_tally_read(const talp_tally *tally, const talp_amounts *ledger, int slots,
                     talp_amounts *totals);

/* Forgets everything before this reading. If it is open, that visit remains. */
void talp_tally_clear(talp_tally *tally, const talp_amounts *ledger);

/* Puts it at the head of a list; under the lock. */
void talp_tally_enlist(talp_tally *tally, talp_tally_scope *scope, _Atomic(talp_tally *) *list);

#endif
