#include "src/job/monitor.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/base/at_load.h"
#include "src/base/bounds.h"
#include "src/base/cpu_clock.h"
#include "src/base/guard.h"
#include "src/base/lock.h"
#include "src/base/log.h"
#include "src/base/own_files.h"
#include "src/base/shortcut.h"
#include "src/base/standard_error.h"
#include "src/core/affinity.h"
#include "src/core/capture.h"
#include "src/core/component.h"
#include "src/core/global.h"
#include "src/core/handle.h"
#include "src/core/settings.h"
#include "src/job/bystander.h"
#include "src/job/ending.h"
#include "src/job/saving/saving.h"
#include "src/job/saving/store.h"
#include "src/process/identity.h"
#include "src/process/output_name.h"
#include "src/process/role.h"

/* Under the lock. */
static bool is_starting; /* a component's own calls must not start it again */
static enum { NOBODY, DLB_INIT, MPI_INIT } initialiser; /* DLB_Init succeeds only once */
static talp_monitor_state parents_state;
static TALP_SET_AT_LOAD bool has_noted_start;

static void enter_forked_child(void) {
    if (TALP_LOAD(talp_state) != TALP_FORKED)
        parents_state = TALP_LOAD(talp_state);
    talp_state_move(TALP_FORKED);
    TALP_STORE(talp_log.in_forked_child, true);
    TALP_STORE(talp_world.reduce, NULL);
    talp_saving_after_fork();
    talp_role_after_fork();
    talp_standard_error_release();
}

static void after_fork(void) {
    TALP_GUARDED(enter_forked_child);
    TALP_CALL_COMPONENTS(thread_leaves);
}

/* All that a bystander does. It needs no guard. */
static TALP_AT_LOAD void note_start(bool at_load) {
    has_noted_start = true;
    talp_clock_mark_origin();
    talp_role_note_start();
    pthread_atfork(NULL, NULL, after_fork);
    talp_ending_watch_exit(at_load);
}

static int64_t cpu_since_start_ns(void) {
    const struct rusage *before = &talp_role_start()->own;
    int64_t us = (before->ru_utime.tv_sec + before->ru_stime.tv_sec) * 1000000 +
                 before->ru_utime.tv_usec + before->ru_stime.tv_usec;
    return talp_at_least_0(
        talp_min(talp_process_cpu_ns() - us * 1000, talp_thread_cpu_ns(getpid())));
}

static void prepare(bool at_load) {
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    bool was_bystander = has_noted_start;
    if (!was_bystander)
        note_start(at_load);
    const char *directory = getcwd(NULL, 0);
    talp_start_directory = directory ? directory : "";
    talp_own_files_note_folder();
    talp_affinity_note(true);
    int64_t cpu_since_ns = was_bystander ? cpu_since_start_ns() : 0;
    if (at_load || was_bystander)
        TALP_CALL_COMPONENTS(origin, cpu_since_ns);
}

static void unwind_thread(talp_thread *thread) {
    talp_stack_unwind(thread);
    talp_handles_catch_up(thread);
    TALP_CALL_COMPONENTS(thread_end, thread);
}

static void end_thread(talp_thread *thread) {
    if (TALP_LOAD(talp_state) == TALP_ON)
        TALP_GUARDED(unwind_thread, thread);
}

static void clock_toggles(bool running) {
    TALP_CALL_COMPONENTS(clock_toggles, running);
}

/* Whenever the flags, the rank or the process change. */
static void plan_outputs(void) {
    if (!talp_log.unasked)
        talp_standard_error_keep();
    talp_identity_note();
    if (!talp_log.unasked)
        talp_output_name_plan();
    talp_saving_plan();
}

/* What is measured only for the site must not change which of the user's processes report. */
static void decide_role(void) {
    static pid_t decided_in;
    if (talp_log.unasked || decided_in == getpid())
        return;
    decided_in = getpid();
    talp_role_decide(true);
}

/* Starts the least that a capture needs. */
static void start_global(void) {
    prepare(false);
    talp_clock_start(clock_toggles);
    talp_threads_start(end_thread);
    /* Switched on after MPI_Init, it must not take the unseen MPI calls so far for useful time. */
    talp_ticks begin = TALP_LOAD(talp_world.rank) < 0 ? 0 : talp_clock_now();
    talp_cpus_restart(begin);
    talp_global_restart(begin, 0);
    talp_capture_start();
}

static void start(void) {
    is_starting = true;
    if (!TALP_LOAD(talp_main_thread))
        start_global();
    talp_warn_of_second_copy();
    talp_regions_reselect();
    if (!(talp_settings.measure & TALP_MEASURE_COUNTERS))
        talp_set_unmeasured(TALP_SOURCE_COUNTERS, TALP_COUNTERS_NOT_REQUESTED);
    decide_role();
    talp_ending_watch_python();
    TALP_CALL_COMPONENTS(start);
    plan_outputs();
    talp_state_move(TALP_ON);
    is_starting = false;
}

/* A program that talp-run started gets a report even if it makes no measured call, or is killed
 * before its first. Components do not start yet: it may be a shell, and DLB_Init may add flags. */
static void stand_by(void) {
    talp_settings_read(NULL);
    if (!talp_audits())
        return;
    start_global();
    talp_set_unmeasured_in_standby(TALP_SOURCE_COUNTERS,
                                   talp_settings.measure & TALP_MEASURE_COUNTERS
                                       ? "they had not been started"
                                       : TALP_COUNTERS_NOT_REQUESTED);
    if (talp_role_is_shell())
        talp_set_unmeasured_in_standby(TALP_SOURCE_OPENMP, talp_ran_others);
    if (!talp_log.unasked)
        talp_role_decide(false);
    TALP_CALL_COMPONENTS(stand_by);
    plan_outputs();
    talp_state_move(TALP_STANDBY);
}

void talp_monitor_stand_by_for_site(void) {
    talp_lock();
    if (TALP_LOAD(talp_state) == TALP_ASLEEP && !is_starting) {
        talp_settings_use_sites(true);
        stand_by();
    }
    talp_unlock();
}

static void load_guarded(void) {
    talp_settings_remember_environment();
    TALP_CALL_COMPONENTS(before_start, NULL);
    talp_lock();
    prepare(true);
    TALP_CALL_COMPONENTS(load);
    if (TALP_LOAD(talp_state) == TALP_ASLEEP && talp_role_was_started_by_talp_run())
        stand_by();
    talp_unlock();
}

static TALP_AT_LOAD bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

__attribute__((constructor)) static void load(void) {
    if (talp_is_disabled()) {
        talp_state_move(TALP_OFF);
        return;
    }
    int application_errno = errno;
    bool has_variables = is_set("DLB_ARGS") || is_set("CALI_CONFIG");
    TALP_STORE(talp_was_configured_at_load, has_variables || talp_site_spool());
    talp_shortcuts_close();
    if (has_variables)
        TALP_GUARDED(load_guarded);
    if (talp_site_spool() && TALP_LOAD(talp_state) == TALP_ASLEEP) {
        if (!has_noted_start)
            note_start(true);
        talp_bystander_begin();
    }
    errno = application_errno;
}

static void configure(const char *flags) {
    is_starting = true;
    talp_settings_read(flags);
    if (TALP_LOAD(talp_state) == TALP_ON) {
        talp_regions_reselect();
        decide_role();
        plan_outputs();
    } else if (talp_audits() || talp_caliper_is_configured()) {
        start();
    } else {
        if (TALP_LOAD(talp_state) == TALP_STANDBY)
            plan_outputs();
        talp_state_move(TALP_OFF);
    }
    is_starting = false;
}

void talp_monitor_start_for_site(void) {
    talp_lock();
    if (TALP_LOAD(talp_state) == TALP_STANDBY && !is_starting)
        start();
    talp_unlock();
}

static bool wake(bool whatever_the_flags) {
    if (talp_is_disabled()) {
        talp_state_move(TALP_OFF);
        return false;
    }
    talp_settings_use_sites(false);
    if (talp_monitor_is_asleep())
        TALP_CALL_COMPONENTS(before_start, NULL);
    talp_lock();
    if (talp_monitor_is_asleep() && !is_starting)
        configure(NULL);
    if (whatever_the_flags && TALP_LOAD(talp_state) == TALP_OFF && !is_starting)
        start();
    if (whatever_the_flags && talp_log.unasked && !is_starting) {
        talp_log.unasked = false;
        if (TALP_LOAD(talp_state) == TALP_ON)
            configure(talp_settings_sources[0]);
    }
    talp_unlock();
    return TALP_LOAD(talp_state) == TALP_ON;
}

static void wake_for_event(void) {
    TALP_GUARDED(wake, false);
}

TALP_COMPONENT(monitor) = {.first_event = wake_for_event};

bool talp_monitor_switch_on(void) {
    return (TALP_ACQUIRE(talp_state) == TALP_ON && !talp_log.unasked) || TALP_GUARDED(wake, true);
}

static int init(const char *flags) {
    talp_settings_use_sites(false);
    if (talp_monitor_is_asleep() || TALP_LOAD(talp_state) == TALP_OFF)
        TALP_CALL_COMPONENTS(before_start, flags);
    talp_lock();
    talp_monitor_state state = TALP_LOAD(talp_state);
    int code = initialiser ? DLB_ERR_INIT : state >= TALP_CLOSED ? DLB_ERR_NOCOMP : DLB_SUCCESS;
    if (code == DLB_ERR_NOCOMP) {
        talp_warn_job("DLB_Init came after this process had reported; the rest is not measured");
    } else if (code == DLB_SUCCESS && state == TALP_STOPPED) {
        talp_clock_resume(TALP_HOLD_ENDED);
        talp_state_move(TALP_ON);
    } else if (code == DLB_SUCCESS) {
        configure(flags);
    }
    if (code == DLB_SUCCESS)
        initialiser = DLB_INIT;
    talp_unlock();
    return code;
}

int talp_monitor_init(const char *flags) {
    return TALP_GUARDED(init, flags);
}

/* With the clock stopped, an open region reads as if it had been closed then. */
static void close_open_regions(void) {
    enum { MAX_NAMED = 5, NAME_COLUMNS = 100 };
    char names[MAX_NAMED * (NAME_COLUMNS + sizeof ", ''")] = "";
    int size = 0;
    int count = 0;
    for (talp_region *region = TALP_ACQUIRE(talp_regions); region;
         region = TALP_ACQUIRE(region->next)) {
        if (!talp_region_is_open(region))
            continue;
        talp_handle_refresh(region);
        if (count++ < MAX_NAMED)
            size += snprintf(names + size, sizeof names - (size_t)size, "%s'%.*s'",
                             size ? ", " : "", NAME_COLUMNS, talp_region_name(region));
    }
    if (count)
        talp_warn_job("still open when measuring ended, and closed then: %s%s", names,
                      count > MAX_NAMED ? " and more" : "");
    if (talp_this_thread)
        talp_stack_unwind(talp_this_thread);
    talp_handles_refresh_lagging();
    talp_handle_refresh(&talp_global_region);
}

static void stop(void) {
    if (TALP_LOAD(talp_state) != TALP_ON)
        return;
    talp_clock_pause(TALP_HOLD_ENDED);
    close_open_regions();
    talp_state_move(TALP_STOPPED);
}

static bool finalize(void) {
    talp_lock();
    bool was_up = initialiser || (TALP_LOAD(talp_state) == TALP_ON && !talp_log.unasked);
    initialiser = NOBODY;
    if (!talp_log.unasked)
        stop();
    talp_unlock();
    return was_up;
}

bool talp_monitor_finalize(void) {
    bool was_up = TALP_GUARDED(finalize);
    if (was_up && !talp_log.unasked)
        talp_ending_report_unless_mpi_will();
    return was_up;
}

static void take_over_from_parent(void) {
    talp_lock();
    talp_threads_take_over();
    if (parents_state == TALP_ON && (talp_settings.measure & TALP_MEASURE_COUNTERS))
        talp_set_unmeasured(TALP_SOURCE_COUNTERS, "they were started before a fork");
    talp_role_note_start();
    /* Global begins again at the end of MPI_Init, which also plans the outputs. */
    if (parents_state == TALP_ON)
        decide_role();
    talp_state_move(parents_state);
    TALP_STORE(talp_log.in_forked_child, false);
    talp_unlock();
}

void talp_monitor_mpi_starting(void) {
    if (TALP_LOAD(talp_state) == TALP_FORKED && parents_state <= TALP_ON)
        TALP_GUARDED(take_over_from_parent);
}

void talp_monitor_mpi_begin(int rank, int size, talp_reducer *reduce) {
    talp_lock();
    talp_world_set(rank, size, reduce);
    bool is_on = talp_monitor_is_on();
    if (is_on) {
        initialiser = initialiser || talp_log.unasked ? initialiser : MPI_INIT;
        talp_thread *thread = talp_thread_get();
        /* An OpenMP worker does it on behalf of the thread that it works for. */
        talp_thread *root = thread ? TALP_LOAD(thread->root) : NULL;
        if (thread)
            TALP_RELEASE(talp_main_thread, root ? root : thread);
        /* MPI_Init may have bound the process. */
        talp_affinity_note(!TALP_LOAD(talp_threads)->next);
        TALP_CALL_COMPONENTS(update);
        talp_ticks now = talp_clock_now();
        talp_cpus_restart(now);
        talp_global_restart(now, thread ? 1 : 0);
        TALP_STORE(talp_live.valid_until, 0);
        if (!talp_log.unasked)
            talp_role_mpi_begin();
        TALP_CALL_COMPONENTS(mpi_begin);
        plan_outputs();
    }
    talp_unlock();
    if (is_on)
        TALP_CALL_COMPONENTS(after_mpi_begin);
}

void talp_monitor_mpi_end(void) {
    talp_store_note_finalize();
    talp_clock_pause(TALP_HOLD_ENDED);
}

void talp_monitor_close(void) {
    TALP_CALL_COMPONENTS(before_close);
    talp_lock();
    stop();
    bool closes = talp_state_move(TALP_CLOSED);
    if (closes) {
        initialiser = initialiser == MPI_INIT ? NOBODY : initialiser;
        TALP_CALL_COMPONENTS(close);
    }
    talp_unlock();
    if (closes)
        TALP_CALL_COMPONENTS(after_close);
}
