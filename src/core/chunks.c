#include "src/core/chunks.h"

#include "src/base/bounds.h"
#include "src/core/team.h"

/* A request is timed about once in PERIOD_NS. The mean follows the last SAMPLES or so. A request
 * beyond LONGEST_NS was probably interrupted, and enters the mean only with that. */
enum { PERIOD_NS = 20000, MOST_UNTIMED = 256, SAMPLES = 16, LONGEST_NS = 5000 };

/* Chunks are timed too if so many requests in a row go untimed. */
enum { MANY_UNTIMED = 64 };

static talp_ticks useful_until(const talp_thread *thread, talp_ticks now) {
    return now - talp_ledger_slot(&thread->ledger, TALP_SLOT_RUNTIME, now) -
           talp_ledger_slot(&thread->ledger, TALP_SLOT_MPI, now);
}

/* Long chunks raise the mean by half of what they add to its deviation. A run may have none. */
static talp_ticks sure_work(const talp_chunks *chunks) {
    return chunks->work - chunks->work_deviation / 2;
}

/* Takes their time out of the useful time since the last timed request. The processor overlaps an
 * untimed request with the work around it, so it can cost far less than a timed one. What the
 * chunks are known to take therefore stays useful. */
static void book_untimed(talp_thread *thread, talp_ticks now) {
    talp_chunks *chunks = &thread->chunks;
    int untimed = chunks->granted - chunks->left;
    talp_ticks reading = talp_own_cost_of_readings(SAMPLES, true);
    talp_ticks ticks = untimed * (chunks->request - reading) / SAMPLES;
    talp_ticks most = useful_until(thread, now) - chunks->useful;
    if (chunks->granted >= MANY_UNTIMED)
        most -= untimed * talp_at_least_0(sure_work(chunks) - reading) / SAMPLES;
    talp_span_add(&thread->ledger.slot[TALP_SLOT_RUNTIME], talp_at_least_0(talp_min(ticks, most)));
    /* Half of a request's cost hides behind the runtime's locked instruction. */
    talp_own_cost_add_untimed(&thread->own_cost, untimed / 2);
}

static talp_ticks capped(talp_ticks duration, talp_scale scale) {
    return talp_scaled(duration, scale) > LONGEST_NS ? talp_ticks_of(LONGEST_NS, scale) : duration;
}

static void learn_request(talp_chunks *chunks, talp_ticks duration) {
    chunks->request += chunks->request ? duration - chunks->request / SAMPLES : SAMPLES * duration;
}

static void learn_work(talp_chunks *chunks, talp_ticks duration) {
    talp_ticks error = duration - chunks->work / SAMPLES;
    chunks->work += error;
    chunks->work_deviation += talp_max(error, -error) - chunks->work_deviation / SAMPLES;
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
    int next = chunks->held_back;
    if (next) {
        learn_work(chunks, capped(chunks->asked_at - chunks->answered_at, scale));
        chunks->held_back = 0;
    } else {
        next = may_skip ? next_untimed(chunks, talp_scaled(now - chunks->answered_at, scale)) : 0;
        if (next || chunks->granted) {
            learn_request(chunks, capped(now - chunks->asked_at, scale));
            book_untimed(thread, now);
        }
        chunks->held_back = next >= MANY_UNTIMED ? next : 0;
    }
    chunks->left = chunks->granted = may_skip && !chunks->held_back ? next : 0;
    chunks->is_in_loop = got_one;
    chunks->answered_at = now;
    if (chunks->granted)
        chunks->useful = useful_until(thread, now);
    if (chunks->held_back) {
        talp_clock_fence();
        chunks->answered_at = talp_clock_now();
    }
}

void talp_chunks_end_loop(talp_thread *thread) {
    if (!thread->runtime_depth && !talp_ledger_in_mpi(&thread->ledger)) {
        talp_thread_widen(thread);
        book_untimed(thread, talp_clock_now());
    }
    talp_chunks_forget(thread);
}
