#include "src/sources/io/bursts.h"

#include "src/base/bounds.h"

enum {
    /* Naming so many takes a few thousandths of a thread's time. */
    NAMED_A_MS = 10,
    NAMED_AT_ONCE = 50000,
    /* To ask the kernel for a descriptor's name costs as much as naming so many paths. */
    PATHS_FOR_A_DESCRIPTOR = 16,
    /* Only its name tells that a call is on no file. So one in so many rules out a burst. */
    PATHS_FOR_NO_FILE = 1000,
    SAMPLE_PERIOD_MS = 4, /* of the time in a pool's calls */
};

void talp_io_burst_review(talp_io_burst *burst, talp_ticks now, talp_ticks millisecond) {
    int64_t allowed = talp_at_least_0(now - burst->reviewed_at) / (millisecond / NAMED_A_MS + 1);
    burst->reviewed_at = now;
    burst->excess = talp_min(talp_at_least_0(burst->excess - allowed), NAMED_AT_ONCE);
    burst->is_on = burst->excess == NAMED_AT_ONCE;
    if (burst->is_on && !burst->sample_period) {
        burst->sample_period = SAMPLE_PERIOD_MS * millisecond;
        for (talp_io_kind kind = 0; kind < TALP_IO_KINDS; kind++)
            burst->pools[kind] = (talp_io_pool){.until_sample = burst->sample_period};
    }
}

talp_io_target talp_io_burst_name_late(talp_io_burst *burst, int descriptor) {
    burst->excess -= PATHS_FOR_A_DESCRIPTOR;
    return talp_io_learn_target(descriptor);
}

talp_io_target talp_io_burst_name_close(talp_io_burst *burst, int descriptor) {
    burst->sample_time = 1; /* so that it stands for all calls in the pool */
    return talp_io_burst_name_late(burst, descriptor);
}

/* Takes from what is left as much as `weight` calls like the sample would have. */
static int64_t take_share(int64_t *left, int64_t of_sample, talp_ticks pooled, talp_ticks time) {
    talp_int128 share = (talp_int128)of_sample * pooled / time;
    int64_t taken = share < *left ? (int64_t)share : *left;
    *left -= taken;
    return taken;
}

void talp_io_burst_note_named(talp_io_burst *burst, talp_io_target target, talp_io_kind kind,
                              int64_t bytes, bool is_counted) {
    talp_ticks time = burst->sample_time;
    burst->sample_time = 0;
    if (target == TALP_IO_NO_TARGET) {
        burst->excess -= PATHS_FOR_NO_FILE;
        burst->is_on = false;
    }
    if (!time)
        return;
    talp_io_pool *pool = &burst->pools[kind];
    talp_ticks pooled = burst->sample_period - pool->until_sample;
    pool->until_sample = burst->sample_period;
    if (target == TALP_IO_NO_TARGET)
        return;
    /* A call is drawn in proportion to its time, so a quick one stands for more. */
    talp_io_sums share = {0};
    int64_t *amount = share.amount;
    amount[TALP_IO_CALLS] = take_share(&pool->calls, 1, pooled, time);
    amount[TALP_IO_TIME + TALP_IO_TICKS] = pooled;
    amount[TALP_IO_OTHER_TICKS] = is_counted ? 0 : pooled;
    if (talp_io_is_metadata(kind)) {
        amount[TALP_IO_METADATA_CALLS] = amount[TALP_IO_CALLS];
        amount[TALP_IO_METADATA_TIME + TALP_IO_TICKS] = pooled;
    } else {
        amount[kind == TALP_IO_READS ? TALP_IO_READ : TALP_IO_WRITTEN] =
            take_share(&pool->bytes, talp_at_least_0(bytes), pooled, time);
    }
    talp_io_file_take_from_others(target, &share);
}
