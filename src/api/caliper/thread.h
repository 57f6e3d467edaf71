/* What Caliper's interface keeps for a thread. Like the monitor's record that it belongs to, it is
 * never freed, and goes to a new thread after its own has ended. */
#ifndef TALP_CALIPER_THREAD_H
#define TALP_CALIPER_THREAD_H

#include "src/api/caliper/kernel.h"
#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/core/thread.h"

/* A region that was begun as the value of a nested attribute. */
typedef struct {
    const struct talp_cali_attribute *attribute;
    struct talp_region *region; /* NULL if it is deselected or was dropped */
    bool dropped;
} talp_cali_nested;

typedef struct talp_cali_thread {
    talp_thread *thread;
    struct talp_cali_thread *next; /* set before it is listed */

    /* nested.c */
    talp_cali_nested *nested;
    int nested_count;
    int nested_capacity;
    int64_t nested_overflow;

    /* events.c: the call that it is in has its begin in the trace. */
    bool traces_call;

    /* probe.c */
    talp_pair_map probes[2]; /* (path, function) for each scope */
    struct talp_cali_probe *open_call;
    int64_t epoch; /* of the readings below */
    int64_t read;
    int64_t written;
    int64_t resident;
    int64_t peak;
    talp_cali_proc_text *text; /* for reading them; too large for the stack */

    /* trace.c: the thread appends up to `used`; the rest is under the lock. */
    unsigned char *events;
    _Atomic size_t used;
    size_t drained;
    int tid;

    /* nvtx.c: by depth, whether the open region was forwarded. */
    bool forwarded[TALP_MAX_DEPTH + 1];
} talp_cali_thread;

extern TALP_THREAD_LOCAL talp_cali_thread *talp_cali_this_thread TALP_HIDDEN;

/* The head of the list of all; under the lock. */
extern talp_cali_thread *talp_cali_threads TALP_HIDDEN;

talp_cali_thread *talp_cali_thread_adopt(talp_thread *thread);

/* Takes the caller's own record. NULL without memory. */
static inline talp_cali_thread *talp_cali_thread_of(talp_thread *thread) {
    talp_cali_thread *own = talp_cali_this_thread;
    return TALP_LIKELY(own) ? own : TALP_GUARDED(talp_cali_thread_adopt, thread);
}

#endif
