#include "src/core/constructs.h"

#include <stdlib.h>

#include "src/base/code_location.h"
#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/objects.h"
#include "src/core/component.h"
#include "src/core/team_ledger.h"

/* Written by its thread, read by anyone, never freed. */
typedef struct talp_construct {
    _Atomic int64_t slot[TALP_TEAM_SLOTS];
    _Atomic int widest;
    talp_code_location location;
    const talp_thread *thread;
    struct talp_construct *next;
} construct;

static _Atomic(construct *) constructs;

static construct *construct_of(talp_thread *thread, talp_code_location location) {
    talp_pair_map *by_location = &thread->constructs.by_location;
    const void *offset = (const void *)(uintptr_t)location.offset;
    construct *found = talp_pair_map_get(by_location, location.module, offset);
    if (found || !talp_pair_map_reserve(by_location) || !(found = calloc(1, sizeof *found)))
        return found;
    found->location = location;
    found->thread = thread;
    talp_pair_map_put(by_location, location.module, offset, found);
    found->next = TALP_LOAD(constructs);
    while (!atomic_compare_exchange_weak(&constructs, &found->next, found))
        continue;
    return found;
}

static construct *learn(talp_thread *thread, const void *code) {
    talp_construct_index *index = &thread->constructs;
    uint64_t unloads = TALP_LOAD(talp_unloads);
    if (index->unloads != unloads)
        talp_pair_map_clear(&index->by_code);
    construct *found = construct_of(thread, talp_locate_code(code));
    if (!found) {
        talp_drop(TALP_DROP_MEMORY);
    } else if (talp_pair_map_reserve(&index->by_code)) {
        talp_pair_map_put(&index->by_code, code, NULL, found);
        index->unloads = unloads;
    }
    return found;
}

static TALP_COLD construct *learn_guarded(talp_thread *thread, const void *code) {
    return TALP_GUARDED(learn, thread, code);
}

construct *talp_construct_at(talp_thread *thread, const void *code) {
    construct *found = TALP_LIKELY(thread->constructs.unloads == TALP_LOAD(talp_unloads))
                           ? talp_pair_map_slot(&thread->constructs.by_code, code, NULL)->value
                           : NULL;
    /* For the join. A program has many constructs, and their work empties the caches. */
    __builtin_prefetch(found, 1);
    return TALP_LIKELY(found) ? found : learn_guarded(thread, code);
}

void talp_construct_add(construct *found, int width, const int64_t *whole) {
    if (TALP_UNLIKELY(!found))
        return;
#pragma GCC unroll 16
    for (int slot = 0; slot < TALP_TEAM_SLOTS; slot++)
        TALP_ADD(found->slot[slot], whole[slot]);
    if (width > TALP_LOAD(found->widest))
        TALP_STORE(found->widest, width);
}

const talp_code_location *talp_construct_location(const construct *found) {
    return &found->location;
}

bool talp_constructs_exist(void) {
    return TALP_LOAD(constructs) != NULL;
}

static void forget(void) {
    for (construct *each = TALP_ACQUIRE(constructs); each; each = each->next) {
        for (int slot = 0; slot < TALP_TEAM_SLOTS; slot++)
            TALP_STORE(each->slot[slot], 0);
        TALP_STORE(each->widest, 0);
    }
}

/* A program may live in one parallel region, and be saved or end there. Adds what the thread's
 * team has done so far, if it runs this construct, and returns its width. */
static int add_running(const construct *each, talp_ticks now, int64_t *slot) {
    const talp_thread *thread = each->thread;
    const talp_team *team = TALP_ACQUIRE(thread->forked);
    int64_t serial = team ? TALP_ACQUIRE(team->serial) : 0;
    if (!(serial & 1) || TALP_ACQUIRE(team->construct) != each)
        return 0;
    talp_amounts so_far;
    talp_thread_read(thread, now, &so_far);
    for (int at = 0; at < TALP_TEAM_SLOTS; at++)
        so_far.slot[at] -= TALP_LOAD(team->at_fork[at]);
    if (so_far.slot[TALP_SLOT_ELAPSED] < 0 || TALP_ACQUIRE(team->serial) != serial)
        return 0;
    for (int at = 0; at < TALP_TEAM_SLOTS; at++)
        slot[at] += so_far.slot[at];
    return talp_team_width(team);
}

/* A process counts once for a construct, however many of its threads ran it. */
static bool is_repeated(const construct *later) {
    for (const construct *each = TALP_ACQUIRE(constructs); each; each = each->next) {
        bool goes_first = each->thread == TALP_LOAD(talp_main_thread) ||
                          (talp_thread_leads(each->thread) && each < later);
        if (goes_first && each->location.offset == later->location.offset &&
            each->location.module == later->location.module &&
            TALP_LOAD(each->slot[TALP_SLOT_PARALLELS]))
            return true;
    }
    return false;
}

static void capture(talp_encoder *encoder, const talp_instant *when) {
    for (const construct *each = TALP_ACQUIRE(constructs); each; each = each->next) {
        if (!talp_thread_leads(each->thread))
            continue;
        int64_t slot[TALP_TEAM_SLOTS];
        for (int at = 0; at < TALP_TEAM_SLOTS; at++)
            slot[at] = TALP_LOAD(each->slot[at]);
        int running = add_running(each, when->now, slot);
        int widest = TALP_LOAD(each->widest);
        if (!slot[TALP_SLOT_ELAPSED] && !slot[TALP_SLOT_PARALLELS])
            continue;
        talp_row row;
        talp_row_clear(&row);
        row.number = each->location.offset;
        row.texts[0] = each->location.module;
        row.texts[1] = each->location.build_id;
        double *value = row.value;
        value[TALP_F_PROCESSES] = each->thread == TALP_LOAD(talp_main_thread) || !is_repeated(each);
        value[TALP_F_TEAM_SIZE] = running > widest ? running : widest;
        value[TALP_F_OMP_PARALLELS] = (double)slot[TALP_SLOT_PARALLELS];
        value[TALP_F_OMP_TASKS] = (double)slot[TALP_SLOT_TASKS];
        value[TALP_F_ELAPSED] = talp_instant_ns(when, (double)slot[TALP_SLOT_ELAPSED]);
        for (talp_part part = 0; part < TALP_PART_COUNT; part++) {
            int64_t ticks = talp_team_part(slot, part);
            if (part == TALP_PART_OMP_IMBALANCE)
                ticks -= talp_team_part(slot, TALP_PART_OMP_SCHEDULING);
            value[talp_parts[part].field] = talp_instant_ns(when, (double)ticks);
        }
        talp_encoder_row(encoder, TALP_T_CONSTRUCTS, &row);
    }
}

TALP_COMPONENT(parallel_constructs) = {.mpi_begin = forget, .capture = capture};
