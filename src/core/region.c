#include "src/core/region.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/core/settings.h"

_Atomic(talp_region *) talp_regions;
static _Atomic(talp_region *) *list_end = &talp_regions;
_Atomic(talp_name_table *) talp_region_names;
static size_t region_count;

talp_region *talp_region_find(const char *name) {
    return talp_region_look_up(name, talp_ending_of(name));
}

static void insert(talp_name_table *table, talp_region *region) {
    size_t at = talp_hash_by_words(0, talp_region_name(region), region->name_ending.length);
    while (TALP_LOAD(table->slots[at & table->mask]))
        at++;
    TALP_RELEASE(table->slots[at & table->mask], region);
}

/* The table is sparse, since each collision costs an entry by name a mispredicted branch. */
static bool reserve(void) {
    enum { LEAST_CAPACITY = 1024, SLOTS_PER_REGION = 4 };
    talp_name_table *table = TALP_LOAD(talp_region_names);
    if (table && SLOTS_PER_REGION * region_count < table->mask)
        return true;
    size_t capacity = table ? 2 * (table->mask + 1) : LEAST_CAPACITY;
    talp_name_table *grown = calloc(1, sizeof *grown + capacity * sizeof *grown->slots);
    if (!grown)
        return false;
    grown->outgrown = table;
    grown->mask = capacity - 1;
    for (talp_region *region = TALP_LOAD(talp_regions); region; region = TALP_LOAD(region->next))
        insert(grown, region);
    TALP_RELEASE(talp_region_names, grown);
    return true;
}

static void select_region(talp_region *region) {
    TALP_STORE(region->selected, talp_options_select(&talp_settings, talp_region_name(region)));
}

static talp_region *create(const char *name, const char *kind) {
    size_t length = strnlen(name, TALP_MAX_NAME_BYTES + 1);
    if (length > TALP_MAX_NAME_BYTES || region_count == TALP_MAX_REGIONS) {
        talp_drop(length > TALP_MAX_NAME_BYTES ? TALP_DROP_NAME : TALP_DROP_REGIONS);
        return NULL;
    }
    talp_region *region = reserve() ? calloc(1, sizeof *region + length + 1) : NULL;
    if (!region) {
        talp_drop(TALP_DROP_MEMORY);
        return NULL;
    }
    region->handle.name = memcpy(region + 1, name, length);
    region->name_ending = talp_ending_of(name);
    region->handle._data = region;
    TALP_STORE(region->kind, kind);
    select_region(region);
    insert(TALP_LOAD(talp_region_names), region);
    TALP_RELEASE(*list_end, region);
    list_end = &region->next;
    region_count++;
    return region;
}

static talp_region *find_or_create(const char *name, const char *kind) {
    talp_lock();
    talp_region *region = talp_region_find(name);
    if (!region)
        region = create(name, kind);
    talp_unlock();
    return region;
}

talp_region *talp_region_register(const char *name, const char *kind) {
    talp_region *region = talp_region_find(name);
    return region ? region : TALP_GUARDED(find_or_create, name, kind);
}

void talp_regions_reselect(void) {
    for (talp_region *region = TALP_ACQUIRE(talp_regions); region;
         region = TALP_ACQUIRE(region->next))
        select_region(region);
}

bool talp_region_is_open(const talp_region *region) {
    const talp_tally *tally = TALP_ACQUIRE(region->tallies);
    while (tally && !talp_tally_is_open(tally))
        tally = tally->next;
    return tally != NULL;
}
