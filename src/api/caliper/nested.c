#include "src/api/caliper/nested.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/core/component.h"
#include "src/core/stack.h"

/* The depth limit, and as many again for regions that are deselected. */
enum { MAX_NESTED = 2 * TALP_MAX_DEPTH };

typedef struct {
    const talp_cali_attribute *attribute;
    talp_region *region; /* NULL if it is deselected or was dropped */
    bool dropped;
} entry;

/* The calling thread's, outermost first. */
static TALP_THREAD_LOCAL struct {
    entry *entries;
    int count;
    int capacity;
    int64_t overflow; /* begun since the entries were full */
} nested;

static void end_thread(talp_thread *thread) {
    (void)thread;
    free(nested.entries);
    memset(&nested, 0, sizeof nested);
}

TALP_COMPONENT(caliper_nested) = {.thread_end = end_thread};

/* The innermost frame of a region, or -1. */
static int frame_of(const talp_thread *thread, const talp_region *region) {
    int at = thread->depth - 1;
    while (at >= 0 && thread->frames[at].region != region)
        at--;
    return at;
}

/* A region may have been ended by its name since. */
static void forget_ended(const talp_thread *thread) {
    while (nested.count && nested.entries[nested.count - 1].region &&
           frame_of(thread, nested.entries[nested.count - 1].region) < 0)
        nested.count--;
}

static TALP_COLD bool grow(void) {
    int capacity = nested.capacity ? 2 * nested.capacity : 32;
    entry *grown =
        capacity <= MAX_NESTED ? realloc(nested.entries, (size_t)capacity * sizeof *grown) : NULL;
    if (grown) {
        nested.entries = grown;
        nested.capacity = capacity;
    } else {
        talp_drop(capacity <= MAX_NESTED ? TALP_DROP_MEMORY : TALP_DROP_DEPTH);
    }
    return grown != NULL;
}

void talp_cali_nested_begin(talp_thread *thread, const talp_cali_attribute *attribute,
                            const char *name) {
    forget_ended(thread);
    if (TALP_UNLIKELY(nested.count == nested.capacity) && !TALP_GUARDED(grow)) {
        nested.overflow++;
        return;
    }
    talp_outcome outcome = talp_stack_begin(thread, name, attribute->name);
    nested.entries[nested.count++] =
        (entry){attribute, outcome == TALP_DONE ? thread->frames[thread->depth - 1].region : NULL,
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

static inline bool end_entry(talp_thread *thread, entry ended) {
    if (ended.region)
        return talp_stack_stop(thread, ended.region) == TALP_DONE;
    thread->unmeasured_depth -= ended.dropped && thread->unmeasured_depth;
    return true;
}

static __attribute__((noinline)) bool end_outer_entry(talp_thread *thread,
                                                      const talp_cali_attribute *attribute) {
    int at = nested.count - 1;
    while (at >= 0 && nested.entries[at].attribute != attribute)
        at--;
    if (at < 0)
        return end_by_kind(thread, attribute);
    entry ended = nested.entries[at];
    for (nested.count--; at < nested.count; at++)
        nested.entries[at] = nested.entries[at + 1];
    return end_entry(thread, ended);
}

bool talp_cali_nested_end(talp_thread *thread, const talp_cali_attribute *attribute) {
    if (TALP_UNLIKELY(nested.overflow)) {
        nested.overflow--;
        return true;
    }
    if (TALP_LIKELY(nested.count && nested.entries[nested.count - 1].attribute == attribute))
        return end_entry(thread, nested.entries[--nested.count]);
    return end_outer_entry(thread, attribute);
}
