/* Finds a thread's tallies for a region and for its place in the tree. */
#ifndef TALP_TALLY_SCOPE_H
#define TALP_TALLY_SCOPE_H

#include "src/core/path.h"

/* These make what is missing. NULL, counted as a drop, past a limit or without memory. The root
 * has tallies too, with NULL for its region and its parent. */
talp_region_tally *talp_scope_region_tally(talp_tally_scope *scope, talp_region *region);
talp_path_tally *talp_scope_path_tally(talp_tally_scope *scope, talp_region *region,
                                       talp_path *parent);

/* Adds one for a node that is not in the tree, under the lock. The scope's map has it under `key`
 * and the node's parent. */
talp_path_tally *talp_scope_add_path_tally(talp_tally_scope *scope, const void *key,
                                           talp_path *path);

/* The threads of a group run side by side, and their times count in the same way. */
typedef enum {
    TALP_GROUP_MAIN,  /* the main thread or a delegate, outside parallel regions */
    TALP_GROUP_TEAM,  /* inside its parallel regions */
    TALP_GROUP_OTHER, /* any other thread */
    TALP_GROUPS
} talp_thread_group;

static inline talp_thread_group talp_scope_group(const talp_tally_scope *scope) {
    if (!talp_thread_is_counted(scope->thread))
        return TALP_GROUP_OTHER;
    bool is_main = talp_thread_leads(scope->thread) && !scope->in_team;
    return is_main ? TALP_GROUP_MAIN : TALP_GROUP_TEAM;
}

/* The ledger that the scope's tallies follow. Inside a team, the other members have their own. */
void talp_scope_read(const talp_tally_scope *scope, talp_ticks now, talp_amounts *out);

/* NULL if the scope has none yet. */
static inline talp_region_tally *talp_scope_find(const talp_tally_scope *scope,
                                                 const talp_region *region) {
    if (TALP_LIKELY(TALP_LOAD(region->first_scope) == scope))
        return region->first_tally;
    return talp_pair_map_get(&scope->tallies, region, NULL);
}

#endif
