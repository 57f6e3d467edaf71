#include "src/core/chunks.h"

#include "src/base/bounds.h"
#include "src/core/team.h"

/* A request is timed about once in PERIOD_NS. The mean follows the last SAMPLES or so. A request
 * beyond LONGEST_NS was probably interrupted, and enters the mean only with that. */
enum { PERIOD_NS = 20000, MOST_UNTIMED = 256, SAMPLES = 16, LONGEST_NS = 5000, READINGS = 8 };

static talp_ticks useful_until(const talp_thread *thread, talp_ticks now) {
    return now - talp_ledger_slot(&thread->ledger, TALP_SLOT_RUNTIME, now) -
           talp_ledger_slot(&thread->ledger, TALP_SLOT_MPI, now);
}

/* Takes their time out of the useful time since the last timed request. */
static void book_untimed(talp_thread *thread, talp_ticks now) {
    talp_chunks *chunks = &thread->chunks;
    int untimed = chunks->granted - chunks->left;
    talp_ticks ticks = untimed * (chunks->recent - SAMPLES * chunks->reading) / SAMPLES;
    talp_ticks most = useful_until(thread, now) - chunks->useful;
    talp_span_add(&thread->ledger.slot[TALP_SLOT_RUNTIME], talp_at_least_0(talp_min(ticks, most)));
    /* Half of a request's cost hides behind the runtime's locked instruction. */
    talp_own_cost_add_untimed(&thread->own_cost, untimed / 2);
}

static void learn(talp_chunks *chunks, talp_ticks duration, talp_scale scale) {
    if (talp_scaled(duration, scale) > LONGEST_NS)
        duration = talp_ticks_of(LONGEST_NS, scale);
    if (!chunks->readings)
        chunks->recent = SAMPLES * duration;
    chunks->recent += duration - chunks->recent / SAMPLES;
    if (chunks->readings < READINGS) {
        talp_clock_fence();
        talp_ticks before = talp_clock_now();
        talp_clock_fence();
        talp_ticks reading = talp_clock_now() - before;
        chunks->reading = chunks->readings++ ? talp_min(chunks->reading, reading) : reading;
    }
}

/* Given the time of the last chunks. It varies, so that no pattern in the loop keeps in step. */
static int next_untimed(talp_chunks *chunks, int64_t ns) {
    int64_t budget = (int64_t)PERIOD_NS * (chunks->granted + 1);
    if (ns >= budget / 4)
        return 0;
    int64_t most = talp_min(budget / talp_max(ns, 1), MOST_UNTIMED);
    chunks->random = chunks->random * 1664525 + 1013904223;
    return (int)(most - (most * (chunks->random >> 16) >> 17));
}

void talp_chunk_timed_begin(talp_thread *thread) {
    talp_clock_fence();
    talp_runtime_enter(thread);
    thread->chunks.asked_at = TALP_LOAD(thread->stretch_began);
}

void talp_chunk_timed_end(talp_thread *thread, bool got_one) {
    talp_chunks *chunks = &thread->chunks;
    talp_clock_fence();
    talp_runtime_leave(thread);
    talp_ticks now = TALP_LOAD(thread->stretch_began);
    talp_scale scale = talp_clock_recent_scale(now);
    /* Listeners are to hear of every entry, and a paused clock tells nothing. */
    bool may_skip =
        got_one && chunks->is_in_loop && !TALP_HAS_LISTENERS() && TALP_LOAD(talp_clock.running);
    int next = may_skip ? next_untimed(chunks, talp_scaled(now - chunks->answered_at, scale)) : 0;
    if (next || chunks->granted) {
        learn(chunks, now - chunks->asked_at, scale);
        book_untimed(thread, now);
        chunks->useful = useful_until(thread, now);
    }
    chunks->left = chunks->granted = next;
    chunks->is_in_loop = got_one;
    chunks->answered_at = now;
}

void talp_chunks_end_loop(talp_thread *thread) {
    if (!thread->runtime_depth && !talp_ledger_in_mpi(&thread->ledger)) {
        talp_thread_widen(thread);
        book_untimed(thread, talp_clock_now());
    }
    talp_chunks_forget(thread);
}
