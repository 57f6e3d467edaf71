#include "src/api/caliper/nested.h"

#include <stdlib.h>
#include <string.h>

#include "src/api/caliper/thread.h"
#include "src/base/guard.h"
#include "src/core/stack.h"

/* The depth limit, and as many again for regions that are deselected. */
enum { MAX_NESTED = 2 * TALP_MAX_DEPTH };

/* The innermost frame of a region, or -1. */
static int frame_of(const talp_thread *thread, const talp_region *region) {
    int at = thread->depth - 1;
    while (at >= 0 && thread->frames[at].region != region)
        at--;
    return at;
}

/* A region may have been ended by its name since. */
static void forget_ended(talp_cali_thread *own) {
    while (own->nested_count && own->nested[own->nested_count - 1].region &&
           frame_of(own->thread, own->nested[own->nested_count - 1].region) < 0)
        own->nested_count--;
}

static TALP_COLD bool grow(talp_cali_thread *own) {
    int capacity = own->nested_capacity ? 2 * own->nested_capacity : 32;
    talp_cali_nested *nested =
        capacity <= MAX_NESTED ? realloc(own->nested, (size_t)capacity * sizeof *nested) : NULL;
    if (nested) {
        own->nested = nested;
        own->nested_capacity = capacity;
    } else {
        talp_drop(capacity <= MAX_NESTED ? TALP_DROP_MEMORY : TALP_DROP_DEPTH);
    }
    return nested != NULL;
}

void talp_cali_nested_begin(talp_thread *thread, const talp_cali_attribute *attribute,
                            const char *name) {
    talp_cali_thread *own = talp_cali_thread_of(thread);
    if (!own)
        return;
    forget_ended(own);
    if (TALP_UNLIKELY(own->nested_count == own->nested_capacity) && !TALP_GUARDED(grow, own)) {
        own->nested_overflow++;
        return;
    }
    talp_outcome outcome = talp_stack_begin(thread, name, attribute->name);
    own->nested[own->nested_count++] = (talp_cali_nested){
        attribute, outcome == TALP_DONE ? thread->frames[thread->depth - 1].region : NULL,
        outcome == TALP_DROPPED};
}

/* Ends the innermost region of the attribute's kind that was begun by name. */
static bool end_by_kind(talp_thread *thread, const talp_cali_attribute *attribute) {
    for (int at = thread->depth - 1; at >= 0; at--) {
        talp_region *region = thread->frames[at].region;
        if (strcmp(TALP_LOAD(region->kind), attribute->name) == 0)
            return talp_stack_stop(thread, region) == TALP_DONE;
    }
    return false;
}

bool talp_cali_nested_end(talp_thread *thread, const talp_cali_attribute *attribute) {
    talp_cali_thread *own = talp_cali_thread_of(thread);
    if (!own)
        return true;
    if (TALP_UNLIKELY(own->nested_overflow)) {
        own->nested_overflow--;
        return true;
    }
    int at = own->nested_count - 1;
    while (at >= 0 && own->nested[at].attribute != attribute)
        at--;
    if (at < 0)
        return end_by_kind(thread, attribute);

    talp_cali_nested ended = own->nested[at];
    for (own->nested_count--; at < own->nested_count; at++)
        own->nested[at] = own->nested[at + 1];
    if (ended.region)
        return talp_stack_stop(thread, ended.region) == TALP_DONE;
    thread->unmeasured_depth -= ended.dropped && thread->unmeasured_depth;
    return true;
}
