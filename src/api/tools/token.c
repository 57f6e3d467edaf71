#include "src/api/tools/token.h"

#include "metrics/hash.h"

enum { CACHE_SIZE = 4096 };

/* Any thread writes it; a miss walks the regions. */
static _Atomic(talp_region *) cache[CACHE_SIZE];

/* Regions are over 128 bytes long, so two share a token only if they lie 512 GiB apart. */
static uint32_t token_at(const talp_region *region) {
    _Static_assert(sizeof *region >= 128, "regions must differ in the bits that a token keeps");
    return (uint32_t)((uintptr_t)region >> 7);
}

static _Atomic(talp_region *) *slot_of(uint32_t token) {
    return &cache[talp_hash_word(0, token) % CACHE_SIZE];
}

uint32_t talp_token_of(talp_region *region) {
    uint32_t token = token_at(region);
    if (region && TALP_LOAD(*slot_of(token)) != region)
        TALP_RELEASE(*slot_of(token), region);
    return token;
}

talp_region *talp_token_region(uint32_t token) {
    talp_region *region = TALP_ACQUIRE(*slot_of(token));
    if (TALP_LIKELY(token_at(region) == token) || !token)
        return token ? region : NULL;
    region = TALP_ACQUIRE(talp_regions);
    while (region && token_at(region) != token)
        region = TALP_ACQUIRE(region->next);
    talp_token_of(region);
    return region;
}
