#include "mpi/meeting.h"

#include <time.h>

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
    double deadline = seconds() + timeout_s;
    bool complete = false;
    if (!plugin->begin_barrier())
        return false;
    while (plugin->test_barrier(&complete)) {
        if (complete || seconds() > deadline)
            return complete;
        nanosleep(&sleep, NULL);
        if (sleep.tv_nsec < LONGEST_SLEEP_NS)
            sleep.tv_nsec += sleep.tv_nsec / 8;
    }
    return false;
}

/* A late rank completes the first barrier after the others gave up, but not the second. */
bool talp_mpi_meet(const talp_mpi_plugin *plugin, double timeout_s) {
    for (int round = 0; round < 2; round++)
        if (!pass_barrier(plugin, timeout_s))
            return false;
    return true;
}
