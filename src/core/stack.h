/* Entering and leaving regions: each thread's stack of open ones. Every function takes the calling
 * thread's own record. */
#ifndef TALP_STACK_H
#define TALP_STACK_H

#include "src/core/path.h"

/* These are the API's codes too. */
typedef enum {
    TALP_DONE = DLB_SUCCESS,
    TALP_UNCHANGED = DLB_NOUPDT,  /* open already, not open, or deselected */
    TALP_DROPPED = DLB_ERR_NOMEM, /* at a limit, or without memory */
} talp_outcome;

/* By handle: a second start changes nothing. Regions may be stopped in any order. */
talp_outcome talp_stack_start(talp_thread *thread, talp_region *region);
talp_outcome talp_stack_stop(talp_thread *thread, talp_region *region);

/* By name: a region may be entered recursively, which nests in the tree and counts once in the
 * flat table. The name is not kept. `kind` is used if the region is new; see talp_region. Ending
 * a name that was deselected or dropped is TALP_DONE, so TALP_UNCHANGED means a mismatch. */
talp_outcome talp_stack_begin(talp_thread *thread, const char *name, const char *kind);
talp_outcome talp_stack_end(talp_thread *thread, const char *name);

/* Stops all, innermost first. */
void talp_stack_unwind(talp_thread *thread);

/* The path that a region entered now would hang under. Safe in the thread's signal handlers. */
static inline talp_path *talp_stack_path(const talp_thread *thread) {
    return thread->depth ? thread->frames[thread->depth - 1].node->path : thread->base_path;
}

void talp_stack_widen(talp_thread *thread);

/* Call before changing a wide slot of the ledger. */
static inline void talp_thread_widen(talp_thread *thread) {
    if (TALP_UNLIKELY(thread->widened_depth < thread->depth))
        talp_stack_widen(thread);
}

#endif
