/* Time and calls by call site. The process lists its sites under their functions; each thread has
 * a tally of its own for each site that it calls from. Nothing is ever freed. */
#ifndef TALP_MPI_SITES_H
#define TALP_MPI_SITES_H

#include "mpi/table.h"
#include "mpi/traffic.h"
#include "src/base/objects.h"
#include "src/core/component.h"
#include "src/core/thread.h"
#include "src/sources/sampling/here.h"

/* Of a process. Further sites share one row for each function, which names no place. */
enum { TALP_MPI_MAX_SITES = 4096 };

/* Written by its thread, read by anyone. Most calls need only its first cache line. */
typedef struct talp_mpi_tally {
    talp_span time;
    _Atomic int64_t calls;
    _Atomic talp_ticks compute;
    _Atomic int64_t bytes;
    talp_size_class *last_class;
    uint64_t last_class_from; /* 2 to the power of its index; 0 at first */
    _Atomic int last_group;
    uint16_t site_number; /* from 1 */
    /* It ends a stretch of work. A call that concerns no other process, as MPI_Comm_rank, does not.
     */
    bool is_landmark;
    bool is_kept; /* the replay has no model of it */
    const talp_sample_site *site;

    _Atomic talp_ticks expected_window;
    const talp_thread *thread;
    talp_sizes *sizes; /* NULL if the function carries no data */
    /* These three belong to brief.h, or to poll_runs.h. */
    talp_ticks usual_ticks;
    talp_ticks untimed_ticks;
    unsigned untimed_left;
    unsigned function;
    _Atomic bool is_unread;      /* so its bytes are unknown */
    struct talp_mpi_tally *next; /* of the same site */
} talp_mpi_tally;

enum { TALP_MPI_RECENT_BITS = 8 };

typedef struct {
    uint64_t key;
    talp_mpi_tally *tally;
} talp_mpi_recent_site;

/* A thread's failed polls in a row; see poll_runs.h. */
typedef struct {
    int left;         /* how many more may go untimed */
    int granted;      /* how many that were after the latest timed poll */
    unsigned samples; /* talp_timer_samples then */
    bool ends_by_lot; /* and not at a limit */
    bool awaits_untimed;
    talp_ticks ended;      /* the latest timed poll */
    talp_mpi_tally *tally; /* and its site, if any were granted */
    talp_ticks timed_until;
    /* Of a timed poll in progress: where the polls before it were booked to end, or 0 if it is the
     * first of a run; and its first reading of the clock. */
    talp_ticks booked_until;
    talp_ticks read_at;
    talp_ticks period;
    talp_ticks owed; /* the estimate of slow untimed polls that is yet to be booked */
    talp_ticks recorded_at;
    const struct talp_mpi_frame *awaiting; /* of a Fortran poll whose C call is to be recorded */
} talp_mpi_poll_run;

/* What talp_thread's member `mpi` points to. */
typedef struct talp_mpi_thread {
    talp_pair_map tallies; /* (return address, function) */
    uint64_t unloads;      /* the talp_unloads for which those addresses hold */
    /* Of the call in progress, or of the last one. Others may read the first two. */
    _Atomic(talp_mpi_tally *) current;
    _Atomic talp_ticks changed_at; /* when it began, or ended */
    const struct talp_mpi_frame *frame;
    talp_ticks stretch;      /* the work since the last landmark, up to the last call */
    talp_ticks c_call_ended; /* the latest that was recorded within a Fortran call */
    talp_mpi_poll_run polls;
    talp_traffic traffic;
    /* A cache of `tallies`. A key is in its slot or the next. */
    _Alignas(sizeof(talp_mpi_recent_site))
        talp_mpi_recent_site recent[(1 << TALP_MPI_RECENT_BITS) + 1];
} talp_mpi_thread;

/* Whether there is a plugin by which to read calls' arguments. */
extern _Atomic bool talp_mpi_reads_arguments TALP_HIDDEN;

/* Whether calls of this function are landmarks. */
bool talp_mpi_is_landmark(unsigned function);

/* The talp_site_id of each site, in the order of their numbers. Safe in a signal handler. */
const uint64_t *talp_mpi_site_ids(unsigned *count);

/* For guarded code. NULL without memory. */
talp_mpi_thread *talp_mpi_thread_create(talp_thread *thread);

/* NULL without memory. */
talp_mpi_tally *talp_mpi_tally_find(talp_thread *thread, const void *caller, unsigned function);

/* Never 0. No address has those high bits. */
static inline uint64_t talp_mpi_site_key(const void *caller, unsigned function) {
    return (uintptr_t)caller + ((uint64_t)(function + 1) << 54);
}

static inline talp_mpi_recent_site *talp_mpi_recent_slot(talp_mpi_thread *own, uint64_t key) {
    size_t offset =
        (key * 0x9E3779B97F4A7C15ULL >> (64 - TALP_MPI_RECENT_BITS)) * sizeof *own->recent;
    return (talp_mpi_recent_site *)((char *)own->recent + offset);
}

/* NULL if it takes talp_mpi_tally_find. */
TALP_HOT_INLINE talp_mpi_tally *talp_mpi_recent_tally(talp_mpi_thread *own, const void *caller,
                                                      unsigned function) {
    uint64_t key = talp_mpi_site_key(caller, function);
    const talp_mpi_recent_site *recent = talp_mpi_recent_slot(own, key);
    if (TALP_UNLIKELY(recent->key != key) && (++recent)->key != key)
        return NULL;
    if (TALP_UNLIKELY(own->unloads != TALP_PEEK(talp_unloads)))
        return NULL;
    if (!recent->tally)
        __builtin_unreachable();
    return recent->tally;
}

/* The rows of the threads that Global counts. Safe in a signal handler. */
void talp_mpi_sites_capture(talp_encoder *encoder, const talp_instant *when);

#endif
