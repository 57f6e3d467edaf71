#include "src/salvage/snapshots.h"

#include <string.h>

#include "src/atomics.h"
#include "src/log.h"
#include "src/salvage/background.h"
#include "src/salvage/salvage.h"

static const double shortest_interval_s = 0.01;
static const double longest_interval_s = 1e9;

/* Snapshots fall on whole intervals from the epoch. That is the end of MPI_Init, so those of all
 * ranks cover the same stretch without a message between them. */
static _Atomic int64_t epoch_ns;
static _Atomic int64_t interval_ns;

static int64_t first_due_after(int64_t time) {
    int64_t epoch = TALP_LOAD(epoch_ns);
    int64_t interval = TALP_LOAD(interval_ns);
    if (!interval)
        return INT64_MAX;
    return epoch + ((time > epoch ? time - epoch : 0) / interval + 1) * interval;
}

static void take_snapshots(void) {
    for (int64_t last = 0; talp_background_goes_on();) {
        int64_t now = talp_monotonic_ns();
        int64_t due = first_due_after(last);
        if (now < due) {
            talp_sleep_until(due - now < TALP_BACKGROUND_NAP_NS ? due
                                                                : now + TALP_BACKGROUND_NAP_NS);
            continue;
        }
        talp_salvage_snapshot();
        last = talp_monotonic_ns();
    }
}

void talp_snapshots_schedule(double interval_s) {
    static bool started;
    if (interval_s > 0 && interval_s < shortest_interval_s)
        interval_s = shortest_interval_s;
    if (interval_s > longest_interval_s)
        interval_s = longest_interval_s;
    TALP_STORE(epoch_ns, talp_monotonic_ns());
    TALP_STORE(interval_ns, (int64_t)(interval_s * TALP_SECOND_NS));
    if (started || !(interval_s > 0))
        return;
    int error = talp_background_start("talp-snapshot", take_snapshots);
    started = !error;
    if (error)
        talp_warn_job("no snapshots are taken: cannot start their thread: %s", strerror(error));
}
