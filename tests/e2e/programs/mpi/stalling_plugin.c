/* Stands in for the plugin $REAL_PLUGIN, and stops the process for $STALL_S seconds at one point of
 * the meeting: $STALL_AT is 1 before its first vote, 2 after it, 3 before the second and 4 after.
 */
#include <dlfcn.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "mpi/plugin/plugin.h"
#include "work.h"

talp_mpi_plugin talp_mpi_this_plugin;
static const talp_mpi_plugin *real;

/* SIGSTOP holds up every thread, that of the snapshots too. */
static void pass_point(void) {
    static int points;
    const char *at = getenv("STALL_AT");
    const char *seconds = getenv("STALL_S");
    if (!at || !seconds || ++points != atoi(at))
        return;
    pid_t stalled = getpid();
    pid_t waker = fork();
    if (waker == 0) {
        kill(stalled, SIGSTOP);
        work_ms(1000 * atol(seconds));
        _exit(kill(stalled, SIGCONT));
    }
    CHECK(waitpid(waker, NULL, 0) == waker);
    puts("stalled");
}

static bool begin_vote(talp_mpi_group group, const talp_mpi_vote *own) {
    pass_point();
    bool begun = real->begin_vote(group, own);
    pass_point();
    return begun;
}

__attribute__((constructor)) static void load(void) {
    real = dlsym(dlopen(getenv("REAL_PLUGIN"), RTLD_NOW), TALP_MPI_PLUGIN_SYMBOL);
    CHECK(real);
    talp_mpi_this_plugin = *real;
    talp_mpi_this_plugin.begin_vote = begin_vote;
}
