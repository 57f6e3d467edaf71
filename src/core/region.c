#include "src/core/region.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/base/text_hash.h"
#include "src/core/settings.h"

/* Open addressing, written under the lock. An outgrown table is kept for those still reading it. */
typedef struct name_table {
    struct name_table *outgrown;
    size_t capacity;
    _Atomic(talp_region *) slots[];
} name_table;

_Atomic(talp_region *) talp_regions;
static _Atomic(talp_region *) *list_end = &talp_regions;
static _Atomic(name_table *) names;
static size_t region_count;

static uint32_t hash_of(const char *name) {
    return (uint32_t)talp_hash_by_words(0, name, strlen(name));
}

/* Stops at the name's region, which it returns, or at the free slot for it. */
TALP_HOT_INLINE talp_region *probe(name_table *table, const char *name, uint32_t hash, size_t *at) {
    size_t mask = table->capacity - 1;
    for (*at = hash & mask;; *at = (*at + 1) & mask) {
        talp_region *region = TALP_ACQUIRE(table->slots[*at]);
        if (!region || (region->name_hash == hash && strcmp(talp_region_name(region), name) == 0))
            return region;
    }
}

static void insert(name_table *table, talp_region *region) {
    size_t at;
    probe(table, talp_region_name(region), region->name_hash, &at);
    TALP_RELEASE(table->slots[at], region);
}

talp_region *talp_region_find(const char *name) {
    name_table *table = TALP_ACQUIRE(names);
    size_t at;
    return table ? probe(table, name, hash_of(name), &at) : NULL;
}

static bool reserve(void) {
    name_table *table = TALP_LOAD(names);
    if (table && 2 * region_count < table->capacity)
        return true;
    size_t capacity = table ? 2 * table->capacity : 64;
    name_table *grown = calloc(1, sizeof *grown + capacity * sizeof *grown->slots);
    if (!grown)
        return false;
    grown->outgrown = table;
    grown->capacity = capacity;
    for (talp_region *region = TALP_LOAD(talp_regions); region; region = TALP_LOAD(region->next))
        insert(grown, region);
    TALP_RELEASE(names, grown);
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
    region->name_hash = hash_of(name);
    region->handle._data = region;
    TALP_STORE(region->kind, kind);
    select_region(region);
    insert(TALP_LOAD(names), region);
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
