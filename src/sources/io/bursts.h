/* To find the row for a path takes longer than all the rest of a call's booking. So a thread that
 * has kept up a high rate of short calls on paths is in a burst, in which it names only a sample.
 * The others, and the calls on what they have opened, are timed and counted as always, but in the
 * row of the other files. Each sample then moves its share of them to its own row.
 *
 * For a thread that is in a call (calls.h). Safe in a signal handler. */
#ifndef TALP_IO_BURSTS_H
#define TALP_IO_BURSTS_H

#include "src/sources/io/descriptors.h"

/* Short calls of one kind that no sample has accounted for. */
typedef struct {
    talp_ticks until_sample;
    int64_t calls;
    int64_t bytes;
} talp_io_pool;

typedef struct {
    talp_ticks short_below; /* longer calls are always named */
    bool is_on;
    int64_t excess; /* calls on paths, beyond those that a thread may always name */
    talp_ticks reviewed_at;
    talp_ticks sample_period;
    talp_ticks sample_time; /* of the call in progress, if it is a sample; else 0 */
    talp_io_pool pools[TALP_IO_KINDS];
} talp_io_burst;

/* Takes in a call that has no name. False if it must get one. A close must be named beforehand. */
TALP_HOT_INLINE bool talp_io_burst_takes(talp_io_burst *burst, talp_io_kind kind, talp_ticks time,
                                         int64_t bytes) {
    talp_io_pool *pool = &burst->pools[kind];
    if (kind != TALP_IO_CLOSES && TALP_UNLIKELY(time > burst->short_below))
        return false;
    if (kind != TALP_IO_CLOSES && TALP_UNLIKELY(time > pool->until_sample)) {
        burst->sample_time = time;
        return false;
    }
    pool->until_sample -= time;
    pool->calls++;
    pool->bytes += bytes;
    return true;
}

/* Whether the close of a descriptor with this target is to be a sample. */
static inline bool talp_io_burst_wants_close(const talp_io_burst *burst, talp_io_target target) {
    return burst->pools[TALP_IO_CLOSES].until_sample < 0 && target == TALP_IO_OTHER_FILES;
}

talp_io_target talp_io_burst_name_close(talp_io_burst *burst, int descriptor);

/* Begins or ends the burst. Every few milliseconds while the thread makes calls on paths. */
void talp_io_burst_review(talp_io_burst *burst, talp_ticks now, talp_ticks millisecond);

/* The target of a descriptor that was opened without a name. */
talp_io_target talp_io_burst_name_late(talp_io_burst *burst, int descriptor);

/* After each call that has a name. `is_counted` is whether its thread is. */
void talp_io_burst_note_named(talp_io_burst *burst, talp_io_target target, talp_io_kind kind,
                              int64_t bytes, bool is_counted);

#endif
