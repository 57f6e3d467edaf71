#include "src/core/stack.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/drops.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/core/handle.h"
#include "src/core/listener.h"
#include "src/core/stretch.h"
#include "src/core/tally_scope.h"

static TALP_COLD bool grow(talp_thread *thread) {
    int capacity = thread->frame_capacity ? 2 * thread->frame_capacity : 32;
    talp_lock();
    talp_region_frame *old = thread->frames;
    talp_region_frame *frames = malloc((size_t)capacity * sizeof *frames);
    if (frames) {
        if (old)
            memcpy(frames, old, (size_t)thread->depth * sizeof *frames);
        atomic_signal_fence(memory_order_release);
        thread->frames = frames;
        thread->frame_capacity = capacity;
        TALP_STORE(thread->delegation.has_regions, true);
        atomic_signal_fence(memory_order_release);
        free(old);
    } else {
        talp_drop(TALP_DROP_MEMORY);
    }
    talp_unlock();
    return frames != NULL;
}

/* Readies the region's tally, and points it at its node under `parent`. */
static __attribute__((noinline)) talp_outcome place(talp_thread *thread, talp_region *region,
                                                    talp_path *parent, bool may_recurse,
                                                    talp_region_tally **found) {
    talp_tally_scope *scope = thread->scope;
    talp_region_tally *flat = *found ? *found : talp_scope_region_tally(scope, region);
    if (!flat)
        return TALP_DROPPED;
    if (TALP_LOAD(flat->tally.is_forgotten) && !talp_tally_is_open(&flat->tally)) {
        talp_tally_clear(&flat->tally, &(talp_amounts){0});
        TALP_RELEASE(flat->tally.is_forgotten, false);
    }
    talp_path_tally *node = talp_pair_map_get(&scope->tallies, region, parent);
    if (!node && !may_recurse && talp_path_contains(parent, region))
        return TALP_UNCHANGED;
    if (!node && !(node = talp_scope_path_tally(scope, region, parent)))
        return TALP_DROPPED;
    flat->last_parent = parent;
    flat->last_node = node;
    flat->last_is_recursive = node->path->recursive;
    *found = flat;
    return TALP_DONE;
}

static TALP_COLD void notify_begin(talp_thread *thread, const talp_path *path, bool resumed) {
    TALP_NOTIFY(region_begin, thread, path, resumed);
}

static TALP_COLD void notify_end(talp_thread *thread, int down_to) {
    for (int at = thread->depth - 1; at >= down_to; at--)
        TALP_NOTIFY(region_end, thread, thread->frames[at].node->path);
}

TALP_HOT_INLINE void open_node(talp_region_frame *frame, int depth, talp_stamp stamp) {
    if (depth)
        talp_span_close(&frame[-1].node->exclusive, stamp.now);
    talp_span_open(&frame->node->exclusive, stamp.now);
    talp_tally_open(&frame->node->tally, stamp);
}

TALP_HOT_INLINE void close_node(talp_region_frame *frame, int depth, talp_stamp stamp) {
    talp_tally_close(&frame->node->tally, stamp);
    talp_span_close(&frame->node->exclusive, stamp.now);
    if (depth)
        talp_span_open(&frame[-1].node->exclusive, stamp.now);
}

/* `flat` is NULL for a recursive entry, and `visit` 0 while measuring is paused. */
TALP_HOT_INLINE void open_frame(talp_thread *thread, talp_region *region, talp_region_tally *flat,
                                talp_path_tally *node, talp_ticks now, int64_t visit) {
    int depth = thread->depth;
    talp_region_frame *frame = &thread->frames[depth];
    talp_stamp stamp = talp_stamp_at(&thread->ledger, now);
    *frame = (talp_region_frame){region, flat, node, now};
    atomic_signal_fence(memory_order_release);
    thread->depth = depth + 1;
    open_node(frame, depth, stamp);
    TALP_ADD(node->tally.visits, visit);
    if (flat) {
        talp_tally_open(&flat->tally, stamp);
        TALP_ADD(flat->tally.visits, visit);
    }
}

TALP_HOT_INLINE bool is_placed(const talp_region_tally *flat, const talp_path *parent) {
    return flat && flat->last_parent == parent && !TALP_LOAD(flat->tally.is_forgotten);
}

static __attribute__((noinline)) talp_outcome push_slowly(talp_thread *thread, talp_region *region,
                                                          bool may_recurse) {
    talp_path *parent = talp_stack_path(thread);
    talp_region_tally *flat = talp_scope_find(thread->scope, region);
    talp_outcome outcome =
        is_placed(flat, parent) ? TALP_DONE : place(thread, region, parent, may_recurse, &flat);
    if (outcome != TALP_DONE)
        return outcome;
    talp_path_tally *node = flat->last_node;
    bool recursive = flat->last_is_recursive;
    if (recursive && !may_recurse)
        return TALP_UNCHANGED;
    if (thread->depth == thread->frame_capacity && !TALP_GUARDED(grow, thread))
        return TALP_DROPPED;
    if (TALP_HAS_LISTENERS())
        notify_begin(thread, node->path, false);
    int64_t visit = TALP_LOAD(talp_clock.running);
    open_frame(thread, region, recursive ? NULL : flat, node, talp_stretch_end(thread), visit);
    return TALP_DONE;
}

/* The usual case makes no call, and so saves no registers. */
TALP_HOT_INLINE talp_outcome push(talp_thread *thread, talp_region *region, bool may_recurse) {
    talp_region_tally *flat = talp_scope_find(thread->scope, region);
    talp_ticks now;
    if (TALP_UNLIKELY(!is_placed(flat, talp_stack_path(thread))) ||
        TALP_UNLIKELY(flat->last_is_recursive) ||
        TALP_UNLIKELY(thread->depth == thread->frame_capacity) || TALP_HAS_LISTENERS() ||
        !talp_stretch_end_quickly(thread, &now))
        return push_slowly(thread, region, may_recurse);
    open_frame(thread, region, flat, flat->last_node, now, 1);
    return TALP_DONE;
}

/* Applies `change` to the tallies of the frames from `from` up to `to`. */
static void change_wide(talp_thread *thread, int from, int to, talp_ticks now,
                        void (*change)(talp_tally *, const talp_amounts *)) {
    talp_amounts ledger;
    const talp_tally_scope *read = NULL;
    for (talp_region_frame *frame = &thread->frames[from]; frame < &thread->frames[to]; frame++) {
        const talp_tally_scope *scope = TALP_LOAD(frame->node->tally.scope);
        if (scope != read)
            talp_scope_read(read = scope, now, &ledger);
        change(&frame->node->tally, &ledger);
        if (frame->flat)
            change(&frame->flat->tally, &ledger);
    }
}

/* A signal handler that writes to a file widens too. So here and below, the depths change in an
 * order that never shows it a frame which is half done. */
static void widen_at(talp_thread *thread, talp_ticks now) {
    int from = __atomic_exchange_n(&thread->widened_depth, thread->depth, __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
    change_wide(thread, from, thread->depth, now, talp_tally_open_wide);
}

void talp_stack_widen(talp_thread *thread) {
    widen_at(thread, talp_clock_now());
}

static __attribute__((noinline)) void narrow_to(talp_thread *thread, int depth, talp_ticks now) {
    change_wide(thread, depth, thread->widened_depth, now, talp_tally_close_wide);
    thread->widened_depth = depth;
}

TALP_HOT_INLINE void close_flat(const talp_region_frame *frame, talp_stamp stamp) {
    if (TALP_LIKELY(frame->flat))
        talp_handle_stopped(frame->flat, talp_tally_close(&frame->flat->tally, stamp),
                            frame->started, stamp.now);
}

TALP_HOT_INLINE void pop(talp_thread *thread) {
    int at = thread->depth - 1;
    if (TALP_HAS_LISTENERS())
        notify_end(thread, at);
    talp_region_frame *frame = &thread->frames[at];
    talp_stamp stamp = talp_stamp_at(&thread->ledger, talp_stretch_end(thread));
    thread->depth = at;
    atomic_signal_fence(memory_order_seq_cst);
    if (TALP_UNLIKELY(thread->widened_depth > at))
        narrow_to(thread, at, stamp.now);
    close_node(frame, at, stamp);
    close_flat(frame, stamp);
    talp_event_returns(thread, TALP_TAIL_REGION);
}

/* Stops a region that others began inside and outlive. They run on in the flat table; in the tree
 * they move up a level from this moment, so that a path is always the regions then open. */
static TALP_COLD void pop_from_within(talp_thread *thread, int at) {
    notify_end(thread, at);
    talp_stamp stamp = talp_stamp_at(&thread->ledger, talp_stretch_end(thread));
    int depth = thread->depth;
    thread->depth = at;
    atomic_signal_fence(memory_order_seq_cst);
    bool was_wide = thread->widened_depth > at;
    if (was_wide)
        narrow_to(thread, at, stamp.now);
    for (int inner = depth - 1; inner >= at; inner--)
        close_node(&thread->frames[inner], inner, stamp);
    close_flat(&thread->frames[at], stamp);

    for (int inner = at + 1; inner < depth; inner++) {
        talp_region_frame moved = thread->frames[inner];
        moved.node =
            talp_scope_path_tally(moved.node->tally.scope, moved.region, talp_stack_path(thread));
        if (!moved.node) {
            close_flat(&moved, stamp);
            continue;
        }
        notify_begin(thread, moved.node->path, true);
        talp_region_frame *frame = &thread->frames[thread->depth];
        *frame = moved;
        atomic_signal_fence(memory_order_seq_cst);
        thread->depth++;
        open_node(frame, thread->depth - 1, stamp);
    }
    /* A running team's workers change what the wide slots read, with no event on this thread. */
    if (was_wide && thread->team)
        widen_at(thread, stamp.now);
}

talp_outcome talp_stack_start(talp_thread *thread, talp_region *region) {
    if (TALP_UNLIKELY(!TALP_LOAD(region->selected)))
        return TALP_UNCHANGED;
    return push(thread, region, false);
}

talp_outcome talp_stack_stop(talp_thread *thread, talp_region *region) {
    if (TALP_LIKELY(thread->depth && thread->frames[thread->depth - 1].region == region)) {
        pop(thread);
        return TALP_DONE;
    }
    for (int at = thread->depth - 2; at >= 0; at--) {
        if (thread->frames[at].region == region) {
            pop_from_within(thread, at);
            return TALP_DONE;
        }
    }
    return TALP_UNCHANGED;
}

/* Names mostly come in the same order as before. A right guess lets the processor go on with the
 * region while it still reads the name, which takes long if the caller has just written it. */
TALP_HOT_INLINE talp_region *region_named(talp_thread *thread, const char *name, const char *kind) {
    talp_text_ending ending = talp_ending_of(name);
    talp_region **guess = thread->named_next;
    talp_region *region = guess ? *guess : NULL;
    if (!region || !talp_region_is_named(region, name, ending)) {
        region = talp_region_look_up(name, ending);
        if (TALP_UNLIKELY(!region))
            region = talp_region_register(name, kind);
        if (guess)
            *guess = region;
    }
    talp_region_tally *flat = region ? talp_scope_find(thread->scope, region) : NULL;
    thread->named_next = flat ? &flat->named_next : NULL;
    return region;
}

talp_outcome talp_stack_begin(talp_thread *thread, const char *name, const char *kind) {
    talp_region *region = region_named(thread, name, kind);
    if (region && TALP_UNLIKELY(!TALP_LOAD(region->selected)))
        return TALP_UNCHANGED;
    talp_outcome outcome = region ? push(thread, region, true) : TALP_DROPPED;
    thread->unmeasured_depth += outcome == TALP_DROPPED;
    return outcome;
}

static TALP_COLD talp_outcome end_another(talp_thread *thread, const char *name) {
    talp_region *region = talp_region_find(name);
    if (region && !TALP_LOAD(region->selected))
        return TALP_DONE;
    /* At the depth limit, the dropped entries are the innermost, whatever their names. */
    bool at_limit = thread->unmeasured_depth && talp_stack_path(thread)->depth == TALP_MAX_DEPTH;
    if (!at_limit && region && talp_stack_stop(thread, region) == TALP_DONE)
        return TALP_DONE;
    if (!thread->unmeasured_depth)
        return TALP_UNCHANGED;
    thread->unmeasured_depth--;
    return TALP_DONE;
}

talp_outcome talp_stack_end(talp_thread *thread, const char *name) {
    if (TALP_UNLIKELY(!thread->depth || thread->unmeasured_depth ||
                      !talp_region_is_named(thread->frames[thread->depth - 1].region, name,
                                            talp_ending_of(name))))
        return end_another(thread, name);
    pop(thread);
    return TALP_DONE;
}

void talp_stack_unwind(talp_thread *thread) {
    while (thread->depth)
        talp_stack_stop(thread, thread->frames[thread->depth - 1].region);
    thread->unmeasured_depth = 0;
}
