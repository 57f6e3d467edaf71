/* Entries by name for callers that no longer have the name at the end: scope guards, Kokkos and
 * NVTX. */
#ifndef TALP_API_ENTRIES_H
#define TALP_API_ENTRIES_H

#include "src/api/common.h"

/* The region that the calling thread has entered, or NULL if this entry is not measured. */
static inline talp_region *talp_api_enter(const char *name, const char *kind) {
    talp_thread *thread;
    if (TALP_UNLIKELY(!name || talp_api_thread(&thread)))
        return NULL;
    talp_outcome outcome = talp_stack_begin(thread, name, kind);
    if (TALP_LIKELY(outcome == TALP_DONE))
        return thread->frames[thread->depth - 1].region;
    /* No end by name will follow for the stack to pass over. */
    thread->unmeasured_depth -= outcome == TALP_DROPPED;
    return NULL;
}

/* Ends the calling thread's innermost entry of the region, which may be NULL. */
static inline int talp_api_leave(talp_region *region) {
    talp_thread *thread;
    int code = talp_api_thread(&thread);
    return TALP_UNLIKELY(code) ? code : talp_stack_stop(thread, region);
}

/* Threads give the same colour at every entry, and must not fight over its cache line. */
static inline void talp_api_colour(talp_region *region, uint32_t colour) {
    if (TALP_LOAD(region->colour) != colour)
        TALP_STORE(region->colour, colour);
}

#endif
