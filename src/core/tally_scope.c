#include "src/core/tally_scope.h"

#include <stdlib.h>

#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lines.h"
#include "src/base/lock.h"
#include "src/core/team_ledger.h"

void talp_scope_read(const talp_tally_scope *scope, talp_ticks now, talp_amounts *out) {
    if (scope->in_team)
        talp_ledger_read(&scope->thread->ledger, now, out);
    else
        talp_thread_read(scope->thread, now, out);
}

/* Threads must not share cache lines. The first, which may have very many tallies, packs its own.
 */
static void *allocate_for(const talp_thread *thread, size_t size) {
    return thread == &talp_first_thread ? calloc(1, size) : talp_allocate_lines(size);
}

static void *allocate(talp_tally_scope *scope, size_t size) {
    void *tally = talp_pair_map_reserve(&scope->tallies) ? allocate_for(scope->thread, size) : NULL;
    if (!tally)
        talp_drop(TALP_DROP_MEMORY);
    return tally;
}

static talp_region_tally *add_region_tally(talp_tally_scope *scope, talp_region *region) {
    talp_lock();
    talp_region_tally *flat = allocate(scope, sizeof *flat);
    if (flat) {
        flat->region = region;
        talp_pair_map_put(&scope->tallies, region, NULL, flat);
        talp_tally_enlist(&flat->tally, scope, &region->tallies);
        TALP_STORE(region->sole_tally, NULL);
        if (!region->first_tally) {
            region->first_tally = flat;
            TALP_STORE(region->first_scope, scope);
        }
    }
    talp_unlock();
    return flat;
}

talp_region_tally *talp_scope_region_tally(talp_tally_scope *scope, talp_region *region) {
    talp_region_tally *flat = talp_scope_find(scope, region);
    return flat ? flat : TALP_GUARDED(add_region_tally, scope, region);
}

talp_path_tally *talp_scope_add_path_tally(talp_tally_scope *scope, const void *key,
                                           talp_path *path) {
    talp_path_tally *node = allocate(scope, sizeof *node);
    if (node) {
        node->path = path;
        talp_pair_map_put(&scope->tallies, key, path->parent, node);
        talp_tally_enlist(&node->tally, scope, &path->tallies);
    }
    return node;
}

static talp_path_tally *add_path_tally(talp_tally_scope *scope, talp_region *region,
                                       talp_path *parent) {
    talp_lock();
    talp_path *path = parent ? talp_path_child(parent, region) : &talp_root_path;
    talp_path_tally *node = path ? talp_scope_add_path_tally(scope, region, path) : NULL;
    talp_unlock();
    return node;
}

talp_path_tally *talp_scope_path_tally(talp_tally_scope *scope, talp_region *region,
                                       talp_path *parent) {
    talp_path_tally *node = talp_pair_map_get(&scope->tallies, region, parent);
    return node ? node : TALP_GUARDED(add_path_tally, scope, region, parent);
}
