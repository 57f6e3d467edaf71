/* The regions of this process, by name. A region is never freed or moved, and finding or walking
 * regions takes no lock. */
#ifndef TALP_REGION_H
#define TALP_REGION_H

#include "src/base/text_hash.h"
#include "src/core/charges.h"
#include "src/core/tally.h"
#include "talp.h"

typedef struct talp_region {
    dlb_monitor_t handle;          /* first, so that a handle is its region's address */
    _Atomic(talp_tally *) tallies; /* each a talp_region_tally; the flat, inclusive view */
    _Atomic(talp_tally *)
        sole_tally; /* set while one thread alone, outside teams, has entered it */
    /* The first to be made, which its thread finds without reading any other thread's. */
    _Atomic(const talp_tally_scope *) first_scope;
    struct talp_region_tally *first_tally;
    _Atomic(struct talp_region *) next; /* in order of registration */
    _Atomic bool selected;
    _Atomic bool is_watched; /* the application has its handle; no other needs to be current */
    _Atomic int resets;
    _Atomic int refreshes;           /* requests to bring `handle` up to date; see handle.c */
    _Atomic talp_ticks refreshed_at; /* by a join */
    _Atomic talp_ticks lags_until;   /* this and the next two: see handle.c */
    _Atomic talp_ticks collisions_since;
    _Atomic int collisions;
    _Atomic uint32_t colour;    /* 0xAARRGGBB, or 0 if none was given */
    _Atomic(const char *) kind; /* a string that outlives it: "region", "loop", "phase", … */
    _Atomic(struct talp_timer *) timer; /* belongs to api/timers.c */
    talp_charges charges;
    _Atomic talp_ticks before_global; /* its wall time as Global began; see global.h */
    talp_text_ending name_ending;     /* of a registered region, whose name follows in memory */
} talp_region;

typedef struct talp_region_tally {
    talp_tally tally;
    talp_region *region;
    /* Where in the tree it was entered last, which is nearly always where it will be next. */
    struct talp_path *last_parent;
    struct talp_path_tally *last_node;
    bool last_is_recursive;  /* its path is two cache lines away */
    talp_region *named_next; /* the last that followed it in its thread's entries by name */
    /* See talp_thread.stopped. */
    _Atomic(struct talp_region_tally *) next_stopped;
    _Atomic bool listed_as_stopped;
    _Atomic talp_ticks last_started;
    _Atomic talp_ticks last_stopped;
} talp_region_tally;

/* The first in order of registration. Global is not among them. */
extern _Atomic(talp_region *) talp_regions TALP_HIDDEN;

/* Open addressing, written under the lock. An outgrown table is kept for those still reading it. */
typedef struct talp_name_table {
    struct talp_name_table *outgrown;
    size_t mask; /* one less than its capacity */
    _Atomic(talp_region *) slots[];
} talp_name_table;

extern _Atomic(talp_name_table *) talp_region_names TALP_HIDDEN;

static inline const char *talp_region_name(const talp_region *region) {
    return region->handle.name;
}

/* For a registered region. */
TALP_HOT_INLINE bool talp_region_is_named(const talp_region *region, const char *name,
                                          talp_text_ending ending) {
    return talp_texts_equal((const char *)(region + 1), region->name_ending, name, ending);
}

/* Both give NULL if there is none of that name. */
TALP_HOT_INLINE talp_region *talp_region_look_up(const char *name, talp_text_ending ending) {
    talp_name_table *table = TALP_ACQUIRE(talp_region_names);
    if (TALP_UNLIKELY(!table))
        return NULL;
    for (size_t at = talp_hash_by_words(0, name, ending.length);; at++) {
        talp_region *region = TALP_ACQUIRE(table->slots[at & table->mask]);
        if (TALP_UNLIKELY(!region) || TALP_LIKELY(talp_region_is_named(region, name, ending)))
            return region;
    }
}

talp_region *talp_region_find(const char *name);

/* Finds or makes it. NULL, counted as a drop, past a limit or without memory. */
talp_region *talp_region_register(const char *name, const char *kind);

/* Applies --talp-region-select to the regions registered before the monitor started. */
void talp_regions_reselect(void);

/* Whether any thread is in it. */
bool talp_region_is_open(const talp_region *region);

static inline talp_region *talp_region_of(dlb_monitor_t *handle) {
    return (talp_region *)handle;
}

#endif
