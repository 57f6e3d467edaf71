#include "src/constructs.h"

#include <stdlib.h>

#include "src/code_location.h"
#include "src/component.h"
#include "src/drops.h"
#include "src/lock.h"
#include "src/team_ledger.h"

/* Written by the main thread, read by anyone, never freed. */
typedef struct construct {
    _Atomic int64_t slot[TALP_TEAM_SLOTS];
    _Atomic int widest;
    talp_code_location location;
    struct construct *next;
} construct;

static _Atomic(construct *) constructs;
static talp_pair_map by_code;

static TALP_COLD construct *create(const void *code) {
    talp_code_location location = talp_locate_code(code);
    talp_lock();
    construct *made = talp_pair_map_reserve(&by_code) ? calloc(1, sizeof *made) : NULL;
    if (made) {
        made->location = location;
        made->next = TALP_LOAD(constructs);
        talp_pair_map_put(&by_code, code, NULL, made);
        TALP_RELEASE(constructs, made);
    } else {
        talp_drop(TALP_DROP_MEMORY);
    }
    talp_unlock();
    return made;
}

void talp_constructs_add(const void *code, int width, const int64_t *whole) {
    construct *found = talp_pair_map_get(&by_code, code, NULL);
    if (TALP_UNLIKELY(!found) && !(found = create(code)))
        return;
#pragma GCC unroll 16
    for (int slot = 0; slot < TALP_TEAM_SLOTS; slot++)
        TALP_ADD(found->slot[slot], whole[slot]);
    if (width > TALP_LOAD(found->widest))
        TALP_STORE(found->widest, width);
}

static void forget(void) {
    for (construct *each = TALP_ACQUIRE(constructs); each; each = each->next) {
        for (int slot = 0; slot < TALP_TEAM_SLOTS; slot++)
            TALP_STORE(each->slot[slot], 0);
        TALP_STORE(each->widest, 0);
    }
}

static void capture(talp_encoder *encoder, const talp_moment *moment) {
    for (const construct *each = TALP_ACQUIRE(constructs); each; each = each->next) {
        int64_t slot[TALP_TEAM_SLOTS];
        for (int at = 0; at < TALP_TEAM_SLOTS; at++)
            slot[at] = TALP_LOAD(each->slot[at]);
        if (!slot[TALP_SLOT_ELAPSED] && !slot[TALP_SLOT_PARALLELS])
            continue;
        talp_parts parts = talp_parts_of(slot);
        talp_row row;
        talp_row_clear(&row);
        row.number = each->location.offset;
        row.texts[0] = each->location.module;
        row.texts[1] = each->location.build_id;
        double *value = row.value;
        value[TALP_F_PROCESSES] = 1;
        value[TALP_F_TEAM_SIZE] = TALP_LOAD(each->widest);
        value[TALP_F_OMP_PARALLELS] = (double)slot[TALP_SLOT_PARALLELS];
        value[TALP_F_OMP_TASKS] = (double)slot[TALP_SLOT_TASKS];
        value[TALP_F_ELAPSED] = talp_moment_ns(moment, (double)parts.elapsed);
        value[TALP_F_USEFUL] = talp_moment_ns(moment, (double)parts.useful);
        value[TALP_F_MPI] = talp_moment_ns(moment, (double)parts.mpi);
        value[TALP_F_OMP_IMBALANCE] =
            talp_moment_ns(moment, (double)(parts.runtime - parts.scheduling));
        value[TALP_F_OMP_SCHEDULING] = talp_moment_ns(moment, (double)parts.scheduling);
        value[TALP_F_OMP_LOCK] = talp_moment_ns(moment, (double)parts.lock);
        talp_encoder_row(encoder, TALP_T_CONSTRUCTS, &row);
    }
}

TALP_COMPONENT(parallel_constructs) = {.mpi_begin = forget, .capture = capture};
