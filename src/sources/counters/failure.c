#include "src/sources/counters/failure.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/base/log.h"
#include "src/core/capture.h"

typedef struct {
    const char *cause;
    const char *remedy;
} explanation;

#define FEWER_USERS "stop other users of the counters, such as perf, or ask for fewer events"

static const explanation failures[TALP_COUNTERS_FAILURE_END] = {
    [TALP_PAPI_MISSING] = {"libpapi.so could not be loaded",
                           "install PAPI, or add its folder to LD_LIBRARY_PATH"},
    [TALP_PAPI_OTHER_VERSION] = {"libpapi.so is not PAPI 5, 6 or 7",
                                 "put one that is first in LD_LIBRARY_PATH"},
    [TALP_PAPI_NO_FILES] = {"too few file descriptors are left",
                            "raise `ulimit -n`; each thread needs one for each event"},
    [TALP_PAPI_MULTIPLEXED] = {"PAPI multiplexes the counters, so it could only estimate",
                               FEWER_USERS},
    [TALP_PAPI_IN_USE] = {"the application uses PAPI itself",
                          "run it without PAPI, or leave out --talp-papi"},
    [TALP_PAPI_NOT_LOADED] = {"they were asked for too late to load PAPI",
                              "put the flag in DLB_ARGS before the program starts"},
    [TALP_COUNTERS_FORKED] = {"they were started before a fork",
                              "pass the flag to DLB_Init after the fork, not in DLB_ARGS"},
    [TALP_COUNTERS_NO_MEMORY] = {"out of memory", "leave out --talp-papi"},
    [TALP_COUNTERS_IMPLAUSIBLE] = {"PAPI gave impossible counts, as it does when the kernel "
                                   "multiplexes the counters",
                                   FEWER_USERS},
    [TALP_COUNTERS_STUCK] = {"the CPU's counters stay at zero",
                             "in a virtual machine, switch on its virtual PMU"},
    [TALP_COUNTERS_CLOSED] = {"the application closed their file descriptors",
                              "pass the flag to DLB_Init after that, not in DLB_ARGS"},
};

static void say(const char *what, explanation why) {
    talp_set_unmeasured(TALP_SOURCE_COUNTERS, why.cause);
    talp_warn_job("%s not measured: %s; %s", what, why.cause, why.remedy);
}

/* PAPI says only that an event does not exist, so the kernel is asked. 0 or an errno. */
static int kernel_refusal(void) {
    struct perf_event_attr cycles = {.type = PERF_TYPE_HARDWARE,
                                     .size = sizeof cycles,
                                     .config = PERF_COUNT_HW_CPU_CYCLES,
                                     .disabled = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1};
    long file = syscall(SYS_perf_event_open, &cycles, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (file < 0)
        return errno;
    close((int)file);
    return 0;
}

static bool say_if_forbidden(void) {
    int refusal = kernel_refusal();
    bool forbidden = refusal == EACCES || refusal == EPERM;
    if (forbidden)
        say("counters are",
            (explanation){"the kernel forbids perf_event_open",
                          "have kernel.perf_event_paranoid set to 2 or less, and in a container "
                          "allow that call (CAP_PERFMON)"});
    return forbidden;
}

void talp_counters_warn_of_failure(int failure) {
    if (failure > 0) {
        say("counters are", failures[failure]);
    } else if (!say_if_forbidden()) {
        talp_set_unmeasured(TALP_SOURCE_COUNTERS, "PAPI could not start or read the counters");
        talp_warn_job("counters are not measured: PAPI could not start or read them (%s); %s",
                      talp_papi_error_text(failure), FEWER_USERS);
    }
}

static explanation why_no_ipc(void) {
    int refusal = kernel_refusal();
    if (refusal == ENOENT || refusal == ENODEV || refusal == EOPNOTSUPP || refusal == ENOSYS)
        return (explanation){"this machine has no PMU",
                             "in a virtual machine, switch on its virtual PMU; software events "
                             "such as perf::TASK-CLOCK work without one"};
    return (explanation){"PAPI cannot count them on this CPU",
                         "use a newer PAPI and libpfm4, and see what papi_avail says"};
}

void talp_counters_warn_of_refusals(const talp_events *events) {
    if (!talp_events_have_ipc(events)) {
        if (say_if_forbidden())
            return;
        say("cycles and instructions are", why_no_ipc());
    }
    char refused[640];
    size_t length = 0;
    for (int at = TALP_FIXED_EVENTS; at < events->count && length < sizeof refused; at++)
        if (events->event[at].error)
            length += (size_t)snprintf(refused + length, sizeof refused - length, "%s'%.100s' (%s)",
                                       length ? ", " : "", events->event[at].name,
                                       talp_papi_error_text(events->event[at].error));
    if (length)
        talp_warn_job("PAPI cannot count %s; papi_avail and papi_native_avail list this CPU's "
                      "events, and papi_event_chooser those that go together",
                      refused);
    if (events->first_dropped)
        talp_warn_job("--talp-papi-events takes %d events, so those from '%.100s' on are not "
                      "measured; count them in another run",
                      TALP_MAX_COUNTERS - TALP_FIXED_EVENTS, events->first_dropped);
}
