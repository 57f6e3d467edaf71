/* libgomp hands out a loop's next chunk in less time than reading the clock takes, and never waits
 * there unless the loop is ordered. So while chunks are short, only some requests are timed. The
 * others are booked with the recent mean of those, since contention makes their cost vary. Now
 * and then a chunk is timed as well, and that much of each stays useful time. */
#ifndef TALP_CHUNKS_H
#define TALP_CHUNKS_H

#include "src/core/thread.h"

/* Whether the thread's next request goes untimed. It is then to call talp_chunk_untimed_end. */
TALP_HOT_INLINE bool talp_chunk_untimed_begin(talp_thread *thread) {
    if (TALP_UNLIKELY(!thread->chunks.left))
        return false;
    thread->chunks.left--;
    thread->runtime_depth++; /* keeps samples out of useful time */
    return true;
}

void talp_chunks_end_loop(talp_thread *thread);

TALP_HOT_INLINE void talp_chunk_untimed_end(talp_thread *thread, bool got_one) {
    thread->runtime_depth--;
    if (TALP_UNLIKELY(!got_one))
        talp_chunks_end_loop(thread);
}

/* In place of entering and leaving the runtime, for any other request. */
void talp_chunk_timed_begin(talp_thread *thread);
void talp_chunk_timed_end(talp_thread *thread, bool got_one);

/* The thread turns to another team, whose time the requests so far are no part of. */
static inline void talp_chunks_forget(talp_thread *thread) {
    thread->chunks.left = thread->chunks.granted = thread->chunks.held_back = 0;
    thread->chunks.is_in_loop = false;
}

#endif
