#include "src/api/tools/nesting.h"

#include <pthread.h>
#include <stdlib.h>

#include "src/api/entries.h"
#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/core/handle.h"

/* Its thread's own. Entries past the capacity are counted in the depth, and not measured. */
typedef struct stack {
    struct stack *next;
    const void *owner;
    int64_t depth;
    int capacity;
    talp_region **entries;
} stack;

static TALP_THREAD_LOCAL stack *stacks;
static pthread_key_t end_key;
static bool has_end_key; /* under the lock */

static void free_stacks(void) {
    for (stack *each; (each = stacks);) {
        stacks = each->next;
        free(each->entries);
        free(each);
    }
}

static void end_thread(void *unused) {
    (void)unused;
    TALP_GUARDED(free_stacks);
}

static stack *find(const void *owner) {
    stack *each = stacks;
    while (each && each->owner != owner)
        each = each->next;
    return each;
}

static TALP_COLD stack *add(const void *owner) {
    talp_lock();
    stack *added = calloc(1, sizeof *added);
    if (added) {
        *added = (stack){.next = stacks, .owner = owner};
        stacks = added;
        has_end_key = has_end_key || pthread_key_create(&end_key, end_thread) == 0;
        if (has_end_key)
            pthread_setspecific(end_key, added);
    } else {
        talp_drop(TALP_DROP_MEMORY);
    }
    talp_unlock();
    return added;
}

static TALP_COLD bool grow(stack *full) {
    if (full->depth > full->capacity || full->capacity >= TALP_MAX_DEPTH) {
        talp_drop(full->capacity >= TALP_MAX_DEPTH ? TALP_DROP_DEPTH : TALP_DROP_MEMORY);
        return false;
    }
    int capacity = full->capacity ? 2 * full->capacity : 16;
    talp_region **entries = realloc(full->entries, (size_t)capacity * sizeof *entries);
    if (entries) {
        full->entries = entries;
        full->capacity = capacity;
    } else {
        talp_drop(TALP_DROP_MEMORY);
    }
    return entries != NULL;
}

int talp_nesting_push(const void *owner, const char *name, talp_region **entered) {
    *entered = NULL;
    stack *own = find(owner);
    if (TALP_UNLIKELY(!own) && !(own = TALP_GUARDED(add, owner)))
        return -1;
    if (TALP_LIKELY(own->depth < own->capacity) || TALP_GUARDED(grow, own))
        *entered = own->entries[own->depth] = talp_api_enter(name, "region");
    return talp_saturated_int(own->depth++);
}

int talp_nesting_pop(const void *owner) {
    stack *own = find(owner);
    if (TALP_UNLIKELY(!own || !own->depth))
        return -1;
    if (TALP_LIKELY(--own->depth < own->capacity))
        talp_api_leave(own->entries[own->depth]);
    return talp_saturated_int(own->depth);
}
