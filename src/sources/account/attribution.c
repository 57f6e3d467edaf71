#include "src/sources/account/attribution.h"

#include "src/base/bounds.h"

enum {
    RUN_TIME_PER_COST = 1000,
    SAVED_READINGS = 12, /* what a burst may spend */
    BURST_STEP_NS = 4000,
    NEGLIGIBLE_NS = 10000,      /* of earlier stretches: a step, and the reading itself */
    DEAREST_READING_NS = 25000, /* one that took longer was interrupted */
    ALWAYS_SEEN_NS = 16000000,  /* at least; see is_always_seen */
    LONG_NS = 200000,
    LOOK_NS = 2000000, /* between looks for a long stretch, which need no system call */
    OUTLIER = 4,
    FULL_POOL_NS = 400000000,
    DOUBTED_PIECES = 2,
    REMEMBERED_PIECES = 32,
    REMEMBERED_NS = 1000000000,
    CALM_NS = 1000000000,
    CALM_FRACTION = 32,          /* of the time: less than this is next to nothing */
    CALM_BLOCKED_FRACTION = 256, /* the same, for what is never charged on a guess */
    CALM_SLOWDOWN = 4,
    FAULT_NS = 500, /* roughly; it only weighs faults against ticks */
};

static int64_t share(int64_t amount, int64_t part, int64_t whole) {
    return whole > 0 ? (int64_t)((talp_int128)amount * part / whole) : 0;
}

static int64_t missing_in(const int64_t *found) {
    return found[TALP_CHARGE_BLOCKED] + found[TALP_CHARGE_RUN_QUEUE];
}

/* The most that the earlier stretches can hold. If they were all short, that is twice what short
 * stretches have `usually` held. */
static int64_t room_before(const talp_attribution *state, const talp_interval *interval,
                           int64_t usually) {
    int64_t earlier = interval->length - interval->last;
    if (state->expects_long_for || interval->last < LONG_NS || !state->short_length)
        return earlier;
    return talp_min(earlier, earlier / 256 + share(earlier, 2 * usually, state->short_length));
}

bool talp_interval_proves(const talp_attribution *state, const talp_interval *interval,
                          int64_t missing) {
    return missing > room_before(state, interval, missing_in(state->short_found));
}

/* The narrower the proof, the less it is trusted with the rest. */
static int64_t proven(int64_t found, int64_t room, int64_t most) {
    return talp_min(talp_min(found, most), 4 * talp_at_least_0(found - room));
}

/* What the last stretch had for sure, or very probably. */
static int64_t own_part(const talp_attribution *state, const talp_interval *interval,
                        talp_charge_kind kind) {
    int64_t found = interval->found[kind];
    if (kind == TALP_CHARGE_SYSTEM) {
        /* A tick is a sample, which may stand for more than the stretch's length. */
        int64_t earlier = interval->length - interval->last;
        if (earlier <= NEGLIGIBLE_NS || earlier <= interval->last / 64)
            return found;
        int64_t room = room_before(state, interval, state->short_found[kind]);
        return found > room + interval->tick ? talp_min(found, interval->last + interval->tick) : 0;
    }
    int64_t missing = missing_in(interval->found);
    int64_t room = room_before(state, interval, missing_in(state->short_found));
    int64_t both = proven(missing, room, interval->last);
    /* A wait for a CPU in the last stretch does not prove that it also slept. */
    int64_t blocked = proven(interval->found[TALP_CHARGE_BLOCKED], room, both);
    return kind == TALP_CHARGE_BLOCKED ? blocked : talp_min(found, both - blocked);
}

static int slowdown(const talp_attribution *state) {
    return state->calm > CALM_NS ? CALM_SLOWDOWN : 1;
}

/* On average, while long stretches are expected. Their readings leave half for the next burst. */
static int64_t usual_wait(const talp_attribution *state) {
    return 2 * state->usual_price * slowdown(state);
}

/* No wait is longer than such a stretch, so it is evidence for itself alone. */
static bool is_always_seen(const talp_attribution *state, const talp_interval *interval) {
    int64_t longest_wait = talp_min(2 * usual_wait(state), TALP_LONGEST_WAIT_NS);
    return interval->last >= talp_max(ALWAYS_SEEN_NS, longest_wait);
}

static void remember(talp_attribution *state, const talp_interval *interval) {
    const int64_t *found = interval->found;
    int64_t unrest = CALM_BLOCKED_FRACTION * found[TALP_CHARGE_BLOCKED] +
                     CALM_FRACTION * (found[TALP_CHARGE_RUN_QUEUE] + found[TALP_CHARGE_SYSTEM]);
    state->calm = talp_min(talp_max(state->calm + interval->length - unrest, -4 * (int64_t)CALM_NS),
                           2 * (int64_t)CALM_NS);
    if (state->recent_length > REMEMBERED_NS) {
        state->recent_length /= 2;
        state->recent_useful /= 2;
    }
    /* The longer a stretch is, the likelier it is to end an interval. */
    if (!is_always_seen(state, interval)) {
        state->recent_length += interval->length;
        state->recent_useful += interval->is_useful ? interval->length : 0;
    }
    state->expects_long_for -= talp_min(state->expects_long_for, interval->length);
    if (interval->last >= LONG_NS)
        state->expects_long_for = REMEMBERED_NS / 4;
    if (state->expects_long_for)
        return;
    int halvings = state->short_length > REMEMBERED_NS;
    state->short_length = (state->short_length >> halvings) + interval->length;
    for (int kind = 0; kind < TALP_KERNEL_KINDS; kind++)
        state->short_found[kind] = (state->short_found[kind] >> halvings) + interval->found[kind];
}

/* The weight of a stretch's own part: what stretches like it have probably put into the pool. */
static int64_t evidence_of(const talp_attribution *state, const talp_interval *interval,
                           talp_charge_kind kind, int64_t own) {
    const talp_pool *pool = &state->pool[kind];
    /* The first interval is a thread's start, which is like no later stretch. */
    if (is_always_seen(state, interval) || !state->usual_price)
        return 0;
    /* Between bursts, only long stretches are seen. */
    if (state->is_pausing)
        return talp_min(own, LONG_NS / 2);
    /* The first pieces too: one early wait must not claim the runtime's sleeps. */
    if (kind != TALP_CHARGE_SYSTEM)
        return talp_min(own, LONG_NS + share(OUTLIER * pool->evidence, 1, pool->pieces));
    /* Few ticks fall into a burst, but every fault shows. */
    if (interval->faults > 0 && interval->length - interval->last <= NEGLIGIBLE_NS)
        return talp_min(interval->faults, ALWAYS_SEEN_NS / FAULT_NS) * FAULT_NS;
    return own;
}

static void note_evidence(talp_pool *pool, const talp_interval *interval, int64_t evidence) {
    if (++pool->pieces == REMEMBERED_PIECES) {
        pool->pieces /= 2;
        pool->useful_pieces /= 2;
        pool->added /= 2;
        pool->evidence /= 2;
        pool->useful_evidence /= 2;
        pool->lead /= 2;
    }
    pool->evidence += evidence;
    if (!interval->is_useful)
        return;
    pool->useful_pieces++;
    pool->useful_evidence += evidence;
    pool->lead += interval->path == pool->path ? evidence : -evidence;
    if (pool->lead < 0) {
        pool->path = interval->path;
        pool->lead = -pool->lead;
    }
}

static int64_t draw(talp_pool *pool, int64_t evidence) {
    /* The second term keeps the pool from growing. */
    int64_t drawn = share(pool->added + pool->amount, evidence, pool->evidence);
    /* The first pieces must not decide all. */
    drawn = share(talp_min(drawn, pool->amount), pool->pieces, pool->pieces + DOUBTED_PIECES);
    pool->amount -= drawn;
    return drawn;
}

/* Takes an amount from a pool, and returns its useful part. With little evidence that goes by the
 * stretches' lengths. But nothing is called blocked on such a guess, since MPI and the runtime
 * sleep much more often than programs do. Nor is it on one piece of evidence. */
static int64_t spill(talp_attribution *state, talp_charge_kind kind, int64_t amount) {
    talp_pool *pool = &state->pool[kind];
    pool->amount -= amount;
    if (kind == TALP_CHARGE_BLOCKED)
        return pool->useful_pieces > 1 ? share(amount, pool->useful_evidence, pool->evidence) : 0;
    int64_t guessed = share(amount, DOUBTED_PIECES, pool->pieces + DOUBTED_PIECES);
    return share(amount - guessed, pool->useful_evidence, pool->evidence) +
           share(guessed, state->recent_useful, state->recent_length);
}

int64_t talp_attribute(talp_attribution *state, const talp_interval *interval,
                       int64_t charged[TALP_KERNEL_KINDS]) {
    int64_t for_samples = 0;
    for (talp_charge_kind kind = 0; kind < (int)TALP_KERNEL_KINDS; kind++) {
        talp_pool *pool = &state->pool[kind];
        int64_t own = own_part(state, interval, kind);
        int64_t evidence = evidence_of(state, interval, kind, own);
        if (interval->is_useful && !pool->useful_evidence)
            pool->path = interval->path;
        if (kind == TALP_CHARGE_SYSTEM && interval->is_sampled) {
            /* A tick in a burst may well have fallen into the reading itself. */
            own = interval->last < LONG_NS ? 0 : own;
            for_samples = interval->found[kind] - own;
        } else {
            pool->amount += interval->found[kind] - own;
            pool->added += interval->found[kind] - own;
        }
        if (evidence > 0) {
            note_evidence(pool, interval, evidence);
            own += draw(pool, evidence);
        }
        bool expects_evidence = kind == TALP_CHARGE_BLOCKED || pool->pieces > DOUBTED_PIECES;
        int64_t excess = pool->amount - (expects_evidence ? FULL_POOL_NS : FULL_POOL_NS / 10);
        if (interval->is_useful && excess > 0)
            own += spill(state, kind, excess);
        charged[kind] = interval->is_useful ? own : 0;
    }
    remember(state, interval);
    return for_samples;
}

void talp_attribution_add_system(talp_attribution *state, int64_t ns) {
    state->pool[TALP_CHARGE_SYSTEM].amount += ns;
    state->pool[TALP_CHARGE_SYSTEM].added += ns;
}

int64_t talp_attribution_drain(talp_attribution *state, talp_charge_kind kind) {
    return spill(state, kind, state->pool[kind].amount);
}

/* At random, so as not to fall into step with a loop. */
static int64_t about(talp_attribution *state, int64_t ns) {
    state->random = state->random * 1664525U + 1013904223U;
    return talp_min(BURST_STEP_NS + (2 * ns * (state->random >> 22) >> 10), TALP_LONGEST_WAIT_NS);
}

int64_t talp_attribution_postpone(talp_attribution *state, int64_t length, int64_t last) {
    bool is_due = !state->is_pausing || last >= LONG_NS || state->expects_long_for > 0 ||
                  length / slowdown(state) >= state->debt;
    return is_due ? 0 : about(state, LOOK_NS);
}

int64_t talp_attribution_wait(talp_attribution *state, int64_t length, int64_t cost) {
    int64_t price = talp_min(cost > 0 ? cost : 1, DEAREST_READING_NS) * RUN_TIME_PER_COST;
    state->usual_price += (price - state->usual_price) / (state->usual_price ? 8 : 1);
    state->debt -= talp_min(state->debt, length / slowdown(state));
    if (!state->debt)
        state->is_pausing = false;
    state->debt += price;
    if (state->debt > SAVED_READINGS * state->usual_price)
        state->is_pausing = true;
    if (!state->is_pausing)
        return BURST_STEP_NS;
    return about(state, state->expects_long_for ? usual_wait(state) : LOOK_NS);
}
