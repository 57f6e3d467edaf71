/* Finds a thread's tallies for a region and for its place in the tree. */
#ifndef TALP_TALLY_SCOPE_H
#define TALP_TALLY_SCOPE_H

#include "src/core/path.h"

/* These make what is missing. NULL, counted as a drop, past a limit or without memory. */
talp_region_tally *talp_scope_region_tally(talp_tally_scope *scope, talp_region *region);
talp_path_tally *talp_scope_path_tally(talp_tally_scope *scope, talp_region *region,
                                       talp_path *parent);

/* The ledger that the scope's tallies follow. Inside a team, the other members have their own. */
void talp_scope_read(const talp_tally_scope *scope, talp_ticks now, talp_amounts *out);

/* NULL if the scope has none yet. */
static inline talp_region_tally *talp_scope_find(const talp_tally_scope *scope,
                                                 const talp_region *region) {
    talp_tally *newest = TALP_ACQUIRE(region->tallies);
    if (TALP_LIKELY(newest && TALP_LOAD(newest->scope) == scope))
        return (talp_region_tally *)newest;
    return talp_pair_map_get(&scope->tallies, region, NULL);
}

#endif
