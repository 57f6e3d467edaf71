#include "mpi/meeting.h"

#include <time.h>

/* Time for which the scheduler suspended the job is no time spent waiting. */
static const double longest_step_s = 0.5;

/* A rank that gave up on the second barrier just before it completed would leave the others in
 * blocking calls. So a short time-out does not apply to it. */
static const double least_second_wait_s = 5;

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* On a time-out the request is abandoned, since a collective one cannot be cancelled. */
static bool pass_barrier(const talp_mpi_plugin *plugin, double timeout_s) {
    /* Each test takes a barrier one step further, so the sleeps start short. */
    enum { FIRST_SLEEP_NS = 10000, LONGEST_SLEEP_NS = 2000000 };
    struct timespec sleep = {.tv_nsec = FIRST_SLEEP_NS};
    double waited_s = 0;
    double before = seconds();
    bool complete = false;
    if (!plugin->begin_barrier())
        return false;
    while (plugin->test_barrier(&complete)) {
        if (complete || waited_s > timeout_s)
            return complete;
        nanosleep(&sleep, NULL);
        if (sleep.tv_nsec < LONGEST_SLEEP_NS)
            sleep.tv_nsec += sleep.tv_nsec / 8;
        double now = seconds();
        waited_s += now - before < longest_step_s ? now - before : longest_step_s;
        before = now;
    }
    return false;
}

/* A late rank completes the first barrier after the others gave up, but not the second. */
bool talp_mpi_meet(const talp_mpi_plugin *plugin, double timeout_s) {
    return pass_barrier(plugin, timeout_s) &&
           pass_barrier(plugin, timeout_s > least_second_wait_s ? timeout_s : least_second_wait_s);
}
