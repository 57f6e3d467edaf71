#include "src/core/lane.h"

#include <stdlib.h>

#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/core/team_ledger.h"

void talp_lane_read(const talp_lane *lane, talp_ticks now, talp_amounts *out) {
    if (lane->in_team)
        talp_ledger_read(&lane->thread->ledger, now, out);
    else
        talp_thread_read(lane->thread, now, out);
}

static void *allocate(talp_lane *lane, size_t size) {
    void *tally = talp_pair_map_reserve(&lane->tallies) ? calloc(1, size) : NULL;
    if (!tally)
        talp_drop(TALP_DROP_MEMORY);
    return tally;
}

static talp_region_tally *add_region_tally(talp_lane *lane, talp_region *region) {
    talp_lock();
    talp_region_tally *flat = allocate(lane, sizeof *flat);
    if (flat) {
        flat->region = region;
        talp_pair_map_put(&lane->tallies, region, NULL, flat);
        talp_tally_enlist(&flat->tally, lane, &region->tallies);
        TALP_STORE(region->sole_tally, NULL);
    }
    talp_unlock();
    return flat;
}

talp_region_tally *talp_lane_region_tally(talp_lane *lane, talp_region *region) {
    talp_region_tally *flat = talp_lane_find(lane, region);
    return flat ? flat : TALP_GUARDED(add_region_tally, lane, region);
}

static talp_path_tally *add_path_tally(talp_lane *lane, talp_region *region, talp_path *parent) {
    talp_lock();
    talp_path *path = talp_path_child(parent, region);
    talp_path_tally *node = path ? allocate(lane, sizeof *node) : NULL;
    if (node) {
        node->path = path;
        talp_pair_map_put(&lane->tallies, region, parent, node);
        talp_tally_enlist(&node->tally, lane, &path->tallies);
    }
    talp_unlock();
    return node;
}

talp_path_tally *talp_lane_path_tally(talp_lane *lane, talp_region *region, talp_path *parent) {
    talp_path_tally *node = talp_pair_map_get(&lane->tallies, region, parent);
    return node ? node : TALP_GUARDED(add_path_tally, lane, region, parent);
}
