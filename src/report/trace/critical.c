#include "src/report/trace/critical.h"

enum { LEAST_TO_SUM = 1 << 14 };

/* Sums the stretches of each place within the part of a chain that only `head` leads to. */
static void sum_behind(talp_chains *chains, talp_stretch *head) {
    head->place->summed_in = head;
    for (talp_stretch *after = head, *stretch; (stretch = after->before) && stretch->is_inner;) {
        talp_stretch *same = stretch->place->summed_in;
        if (!same) {
            stretch->place->summed_in = after = stretch;
            continue;
        }
        same->time += stretch->time;
        same->kept += stretch->kept;
        after->before = stretch->before;
        stretch->holders = 0;
        talp_pool_give(&chains->pool, stretch);
        chains->count--;
    }
    talp_stretch *stretch = head;
    do
        stretch->place->summed_in = NULL;
    while ((stretch = stretch->before) && stretch->is_inner);
}

static talp_stretch *stretch_at(const talp_chains *chains, size_t index) {
    return (talp_stretch *)chains->pool.blocks[index / TALP_POOL_BLOCK_ITEMS] +
           index % TALP_POOL_BLOCK_ITEMS;
}

static void sum_all(talp_chains *chains) {
    size_t size = chains->pool.block_count * TALP_POOL_BLOCK_ITEMS;
    for (size_t at = 0; at < size; at++)
        stretch_at(chains, at)->is_inner = false;
    for (size_t at = 0; at < size; at++) {
        const talp_stretch *stretch = stretch_at(chains, at);
        if (stretch->holders && stretch->before && stretch->before->holders == 1)
            stretch->before->is_inner = true;
    }
    for (size_t at = 0; at < size; at++) {
        talp_stretch *stretch = stretch_at(chains, at);
        if (stretch->holders && !stretch->is_inner)
            sum_behind(chains, stretch);
    }
    /* Not before the pool is used up again, so that a pass costs each stretch a constant. */
    chains->sum_at = 2 * chains->count > size ? 2 * chains->count : size;
}

void talp_moment_advance(talp_chains *chains, talp_moment_in_replay *moment,
                         talp_place_times *place, double time, bool is_kept) {
    if (time <= 0)
        return;
    talp_stretch *last = moment->chain;
    if (!last || last->holders > 1 || last->place != place) {
        if (chains->count >= chains->sum_at && chains->count >= LEAST_TO_SUM)
            sum_all(chains);
        moment->chain = talp_pool_take(&chains->pool);
        *moment->chain = (talp_stretch){.before = last, .place = place, .holders = 1};
        chains->count++;
    }
    moment->time += time;
    moment->chain->time += time;
    moment->chain->kept += is_kept ? time : 0;
}

double talp_moment_attribute(talp_moment_in_replay moment) {
    double kept = 0;
    for (const talp_stretch *stretch = moment.chain; stretch; stretch = stretch->before) {
        stretch->place->critical += stretch->time;
        kept += stretch->kept;
    }
    return kept;
}
