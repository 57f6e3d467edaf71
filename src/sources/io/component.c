#include "src/sources/io/io.h"

#include "src/base/exports.h"
#include "src/core/capture.h"
#include "src/core/component.h"
#include "src/core/settings.h"
#include "src/core/state.h"
#include "src/process/role.h"
#include "src/sources/io/calls.h"
#include "src/sources/io/names.h"
#include "src/sources/io/streams.h"

/* The other threads' time before Global began. */
static _Atomic talp_ticks other_before;
static _Atomic int64_t off_cpu_before;

static _Atomic int64_t mpi_read, mpi_written;

static const char *try_to_watch(void) {
    if (!talp_precedes_libc())
        return "libtalp.so was loaded after the C library; start the program with talp-run";
    const char *obstacle = talp_io_naming_obstacle();
    if (!obstacle)
        obstacle = talp_io_watch_streams();
    if (!obstacle)
        talp_io_watch();
    return obstacle;
}

static void watch(void) {
    const char *obstacle = talp_is_unmeasured(TALP_SOURCE_IO) ? NULL : try_to_watch();
    if (obstacle)
        talp_set_unmeasured(TALP_SOURCE_IO, obstacle);
}

static void load(void) {
    talp_options options = talp_settings_preview(NULL);
    if (!TALP_LOAD(talp_io_is_watched) && (options.enabled || talp_caliper_is_configured()) &&
        talp_role_may_be_measured())
        watch();
    talp_options_free(&options);
}

static void stand_by(void) {
    if (!TALP_LOAD(talp_io_is_watched))
        watch();
}

static void restart_global(void) {
    talp_io_files_restart_global();
    TALP_STORE(other_before, talp_io_files_total().amount[TALP_IO_OTHER_TICKS]);
    TALP_STORE(off_cpu_before, talp_io_other_threads_off_cpu());
}

static void start(void) {
    if (!TALP_LOAD(talp_io_is_watched))
        watch();
    else if (TALP_LOAD(talp_world.rank) < 0)
        talp_io_book_early_calls();
    else
        restart_global();
}

static void end_thread(talp_thread *thread) {
    (void)thread;
    talp_io_abandon();
}

static bool is_measured(void) {
    return TALP_ACQUIRE(talp_io_is_watched) && !talp_is_unmeasured(TALP_SOURCE_IO);
}

talp_io_totals talp_io_totals_at(const talp_instant *when) {
    if (!is_measured())
        return (talp_io_totals){NAN, NAN, NAN, NAN, NAN, NAN};
    talp_io_sums sums = talp_io_files_total();
    double time = talp_io_sums_ns(&sums, TALP_IO_TIME, when);
    double other =
        talp_instant_ns(when, (double)(sums.amount[TALP_IO_OTHER_TICKS] - TALP_LOAD(other_before)));
    double off_cpu = (double)(talp_io_other_threads_off_cpu() - TALP_LOAD(off_cpu_before));
    return (talp_io_totals){.time = time,
                            .global_time = time - talp_io_sums_background_ns(&sums, when),
                            .other_time = other,
                            .other_cpu = other > off_cpu ? other - off_cpu : 0,
                            .bytes_read = (double)(sums.amount[TALP_IO_READ] + TALP_LOAD(mpi_read)),
                            .bytes_written =
                                (double)(sums.amount[TALP_IO_WRITTEN] + TALP_LOAD(mpi_written))};
}

void talp_io_add_mpi_bytes(bool are_written, int64_t bytes) {
    atomic_fetch_add_explicit(are_written ? &mpi_written : &mpi_read, bytes, memory_order_relaxed);
}

static void capture(talp_encoder *encoder, const talp_instant *when) {
    if (is_measured() && (encoder->tables & TALP_TABLE_BIT(TALP_T_FILES)))
        talp_io_files_capture(encoder, when, talp_settings.file_names);
}

static void fill_region_row(const void *owner, const talp_figures *figures, talp_row *row) {
    (void)owner;
    const int64_t *counts = figures->counts.slot;
    if (!is_measured()) {
        row->value[TALP_F_IO] = NAN;
        return;
    }
    row->value[TALP_F_BYTES_READ] = (double)counts[TALP_SLOT_BYTES_READ];
    row->value[TALP_F_BYTES_WRITTEN] = (double)counts[TALP_SLOT_BYTES_WRITTEN];
    row->value[TALP_F_IO_CALLS] = (double)counts[TALP_SLOT_IO_CALLS];
}

TALP_COMPONENT(io_component) = {.load = load,
                                .stand_by = stand_by,
                                .start = start,
                                .mpi_begin = restart_global,
                                .thread_end = end_thread,
                                .thread_leaves = talp_io_end_quick_calls,
                                .capture = capture,
                                .fill_region_row = fill_region_row,
                                .close = talp_io_abandon};
