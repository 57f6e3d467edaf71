/* What the monitor keeps for each thread that it has seen. Records are never freed, so any thread
 * or signal handler may walk them; that of a thread that has ended goes to the next new one. */
#ifndef TALP_THREAD_H
#define TALP_THREAD_H

#include <stddef.h>

#include "src/base/drops.h"
#include "src/base/pair_map.h"
#include "src/core/ledger.h"
#include "src/core/own_cost.h"

struct talp_thread;

/* A thread tallies regions apart inside and outside parallel regions, since they count otherwise.
 */
typedef struct {
    struct talp_thread *thread;
    bool in_team;
    talp_pair_map tallies; /* (region, NULL) and (region, parent path) */
} talp_tally_scope;

/* One open region. */
typedef struct {
    struct talp_region *region;
    struct talp_region_tally *flat; /* NULL in a recursive entry */
    struct talp_path_tally *node;
    talp_ticks started;
} talp_region_frame;

/* For delegates.c. Times are ticks. */
typedef struct {
    talp_span idle; /* waiting for another thread, or not alive */
    _Atomic talp_ticks idle_since;
    _Atomic bool is_delegate;
    _Atomic bool has_regions;
    _Atomic bool is_peer;          /* the main thread used MPI or OpenMP beside it */
    _Atomic bool others_compute;   /* threads without a record have used the CPU since it began */
    _Atomic talp_ticks checked_at; /* when that was last looked into */
    _Atomic int64_t others_cpu_at_start;
    _Atomic int64_t main_events_at_start;
    talp_ticks review_due; /* the thread's own */
    /* Written by the main thread. The second is its ledger as the latest wait began, with its
     * active time in place of the elapsed, and of its events those that were taken over. */
    _Atomic talp_ticks waited_for;
    _Atomic int64_t at_wait[TALP_SLOT_COUNT];
} talp_delegation;

/* A thread's parallel constructs; see constructs.c. */
typedef struct {
    talp_pair_map by_location;
    talp_pair_map by_code;
    uint64_t unloads; /* the talp_unloads for which by_code holds; 0 while it has no room */
} talp_construct_index;

/* For chunks.c. Times are ticks. */
typedef struct {
    int left;        /* requests that may yet go untimed */
    int granted;     /* the same as of the last timed one */
    int held_back;   /* what will be granted after the chunk that is being timed */
    bool is_in_loop; /* the last timed request got a chunk */
    uint32_t random;
    talp_ticks asked_at;
    talp_ticks answered_at;
    talp_ticks useful; /* the thread's total then */
    /* Multiples of recent means, each with one reading of the clock but the last. */
    talp_ticks request;
    talp_ticks work;
    talp_ticks work_deviation;
} talp_chunks;

typedef struct talp_thread {
    /* Written by the thread, read by anyone. A join reads the first cache line of each member. */
    talp_ledger ledger;
    _Atomic(struct talp_team *) forked; /* the record of its outermost team, running or not */
    _Atomic(struct talp_thread *) root; /* a worker: the thread that forked its outermost team */
    _Atomic(struct talp_region_tally *) stopped; /* whose handles lag; see handle.c */
    _Atomic int64_t nested_idle;                 /* see team.c */
    _Atomic(struct talp_mpi_thread *) mpi;       /* belongs to mpi/ */
    _Atomic int tid;                             /* 0 once the thread has ended */
    struct talp_thread *next;                    /* set before it is listed */
    _Atomic(struct talp_account *) account;      /* belongs to account/ */
    _Atomic talp_ticks mpi_of_predecessors;      /* belongs to resources/ */
    _Atomic(struct talp_cpuset *) last_cpuset;   /* belongs to placement/ */

    /* The thread's own. */
    _Alignas(TALP_CACHE_LINE) talp_tally_scope *scope;
    _Atomic talp_ticks stretch_due;   /* see stretch.h; others may lower it */
    _Atomic talp_ticks stretch_began; /* others may read it */
    talp_own_cost own_cost;
    struct talp_path *base_path; /* above its frames: the root, or the path open at the fork */
    talp_region_frame *frames;
    int depth;
    int widened_depth; /* the frames below this follow the wide slots */
    int frame_capacity;
    int64_t unmeasured_depth;           /* entries by name that were dropped and have yet to end */
    struct talp_team *team;             /* the innermost that it is in */
    struct talp_team *teams;            /* those it uses when it forks, outermost first */
    struct talp_team *innermost_forked; /* of those, the innermost that is running */
    int runtime_depth; /* calls into the OpenMP runtime that its current task is in */
    int task_level;    /* tasks that have given way to the current one; kept for OMPT only */
    int64_t barriers;  /* passed in the team that it works for */
    talp_chunks chunks;
    talp_tally_scope scopes[2]; /* outside and inside parallel regions */
    talp_construct_index constructs;
    struct talp_region **named_next;    /* in the tally of its last entry by name, or NULL */
    struct talp_nvtx_buffer *nvtx_name; /* belongs to tools/ */
    struct talp_event_buffer *events;   /* belongs to caliper/trace.c; set under the lock */
    /* For caliper/nvtx.c, a bit for each depth: whether the open region there was forwarded. */
    uint64_t nvtx_forwarded[TALP_MAX_DEPTH / 64 + 1];

    /* A worker's ledger as of the last join, and more for team.c; written by the forking thread. */
    _Alignas(TALP_CACHE_LINE) _Atomic int64_t joined[TALP_SLOT_COUNT];
    _Atomic int64_t joined_active;
    _Atomic int64_t idle_before_stretch;
    _Atomic int64_t mpi_before_stretch;

    /* The thread writes one while the forking thread reads the other; see team.c. */
    struct {
        _Alignas(TALP_CACHE_LINE) _Atomic int64_t idle;
    } at_barrier[2];

    /* Written by the thread, and only in teams that call MPI; see team.c. */
    _Alignas(TALP_CACHE_LINE) _Atomic int64_t mpi_at_barrier[2];
    talp_delegation delegation;
} talp_thread;

/* NULL until the thread is seen. */
extern TALP_THREAD_LOCAL talp_thread *talp_this_thread TALP_HIDDEN;

/* The thread that the efficiencies follow: the one that initialised MPI, or else the first. */
extern _Atomic(talp_thread *) talp_main_thread TALP_HIDDEN;

/* The record of the process's first thread, which exists before it is listed. */
extern talp_thread talp_first_thread TALP_HIDDEN;

/* The head of the list of all records. */
extern _Atomic(talp_thread *) talp_threads TALP_HIDDEN;

/* Lists the record of the process's first thread. `at_end` runs in each thread as it ends. */
void talp_threads_start(void (*at_end)(talp_thread *));

/* Gives the calling thread a record. A worker names the thread that it works for, and the one that
 * had its place in the team, if any; others pass NULL. */
talp_thread *talp_thread_adopt(const talp_thread *root, talp_thread *predecessor);

/* The caller's record, while the monitor is on. NULL without memory, or for an observer. */
static inline talp_thread *talp_thread_get(void) {
    talp_thread *thread = talp_this_thread;
    return TALP_LIKELY(thread) ? thread : talp_thread_adopt(NULL, NULL);
}

/* The caller's record, or NULL, without making one. On standby the first thread has events without
 * having taken its own. Safe in a signal handler. */
talp_thread *talp_thread_find(void);

/* Whether this is a forked child of a process that measured. Its other threads stopped wherever
 * they were, so only what can be read without the lock is sure to be whole. */
bool talp_threads_are_inherited(void);

/* In such a child that goes on as a process of its own: its one thread has a new id. */
void talp_threads_take_over(void);

/* An observer is a thread that asked not to be measured. */
void talp_thread_set_observer(bool observer);

/* Whether it is the main thread, or does the work while that waits (delegates.h). */
static inline bool talp_thread_leads(const talp_thread *thread) {
    return thread == TALP_LOAD(talp_main_thread) || TALP_LOAD(thread->delegation.is_delegate);
}

/* Whether it is such a thread or works for one. Others enter no efficiency. */
static inline bool talp_thread_is_counted(const talp_thread *thread) {
    const talp_thread *root = TALP_LOAD(thread->root);
    return talp_thread_leads(thread) || (root && talp_thread_leads(root));
}

#endif
