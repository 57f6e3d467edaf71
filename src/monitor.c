#include "src/monitor.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "output/report.h"
#include "src/affinity.h"
#include "src/capture.h"
#include "src/component.h"
#include "src/ending.h"
#include "src/global.h"
#include "src/handle.h"
#include "src/listener.h"
#include "src/lock.h"
#include "src/log.h"
#include "src/publish.h"
#include "src/role.h"
#include "src/salvage/salvage.h"
#include "src/salvage/store.h"
#include "src/settings.h"

_Atomic talp_monitor_state talp_state;

/* Under the lock. */
static bool prepared;
static bool waking;
static bool initialised; /* by DLB_Init or MPI_Init */
static bool initialised_by_mpi;
static bool closed;
static _Atomic bool owes_report;

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

static bool caliper_is_configured(void) {
    return is_set("CALI_CONFIG");
}

static void leave_child_unmonitored(void) {
    talp_lock_reset();
    TALP_STORE(owes_report, false);
    TALP_STORE(talp_state, TALP_ENDED);
    TALP_STORE(talp_world.reduce, NULL);
    talp_settings.silent = true;
    closed = true;
    talp_salvage_disown();
}

static void prepare(bool at_load) {
    if (prepared)
        return;
    prepared = true;
    talp_clock_mark_origin();
    talp_role_note_start();
    const char *directory = getcwd(NULL, 0);
    talp_start_directory = directory ? directory : "";
    talp_affinity_note(true);
    pthread_atfork(talp_lock, talp_unlock, leave_child_unmonitored);
    talp_ending_watch_exit(at_load);
}

__attribute__((constructor)) static void load(void) {
    if (!is_set("DLB_ARGS") && !caliper_is_configured())
        return;
    talp_lock();
    prepare(true);
    TALP_CALL_COMPONENTS(load);
    talp_unlock();
}

static void end_thread(talp_thread *thread) {
    if (TALP_LOAD(talp_state) != TALP_ON)
        return;
    talp_stack_unwind(thread);
    TALP_NOTIFY(thread_end, thread);
    TALP_CALL_COMPONENTS(thread_end, thread);
}

static void clock_turns(bool running) {
    TALP_CALL_COMPONENTS(clock_turns, running);
}

static void start(void) {
    prepare(false);
    talp_clock_start(clock_turns);
    talp_threads_start(end_thread);
    /* Switched on after MPI_Init, it must not take the unseen MPI calls so far for useful time. */
    talp_ticks begin = TALP_LOAD(talp_world.rank) < 0 ? 0 : talp_clock_now();
    talp_cpus_restart(begin);
    talp_global_restart(begin, 0);
    talp_capture_start();
    talp_regions_reselect();
    if (!(talp_settings.measure & TALP_MEASURE_COUNTERS))
        talp_set_unmeasured(TALP_SOURCE_COUNTERS, "not requested; add --talp-papi");
    TALP_STORE(owes_report, true);
    talp_role_settle();
    talp_ending_watch_python();
    TALP_CALL_COMPONENTS(start);
    talp_salvage_plan();
    TALP_RELEASE(talp_state, TALP_ON);
}

static void configure(const char *flags) {
    waking = true;
    talp_settings_read(flags);
    if (TALP_LOAD(talp_state) == TALP_ON) {
        talp_regions_reselect();
        talp_salvage_plan();
    } else if (talp_settings.enabled || caliper_is_configured()) {
        start();
    } else {
        TALP_RELEASE(talp_state, TALP_OFF);
    }
}

bool talp_monitor_wake(void) {
    talp_lock();
    /* Others wait at the lock; only a component's own calls find it half started. */
    if (TALP_LOAD(talp_state) == TALP_ASLEEP && !waking)
        configure(NULL);
    talp_unlock();
    return TALP_LOAD(talp_state) == TALP_ON;
}

bool talp_monitor_switch_on(void) {
    talp_lock();
    if (!talp_monitor_is_on() && TALP_LOAD(talp_state) == TALP_OFF && !TALP_LOAD(owes_report))
        start();
    talp_unlock();
    return TALP_LOAD(talp_state) == TALP_ON;
}

int talp_monitor_init(const char *flags) {
    talp_lock();
    int code = initialised ? DLB_ERR_INIT : closed ? DLB_ERR_NOCOMP : DLB_SUCCESS;
    if (code == DLB_ERR_NOCOMP) {
        talp_warn_job("DLB_Init came after this process had reported; the rest is not measured");
    } else if (code == DLB_SUCCESS && TALP_LOAD(talp_state) != TALP_ENDED) {
        configure(flags);
    } else if (code == DLB_SUCCESS) {
        /* After a DLB_Finalize that left the report to MPI_Finalize. */
        talp_clock_resume(TALP_HOLD_ENDED);
        TALP_RELEASE(talp_state, TALP_ON);
    }
    initialised |= code == DLB_SUCCESS;
    talp_unlock();
    return code;
}

/* With the clock stopped, an open region reads as if it had been closed then. */
static void settle_open_regions(void) {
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
    talp_handle_refresh(&talp_global_region);
}

static void end_measuring(void) {
    talp_lock();
    if (TALP_LOAD(talp_state) == TALP_ON) {
        talp_clock_pause(TALP_HOLD_ENDED);
        settle_open_regions();
        TALP_RELEASE(talp_state, TALP_ENDED);
    }
    talp_unlock();
}

bool talp_monitor_finalize(void) {
    talp_lock();
    bool was_up = initialised || TALP_LOAD(talp_state) == TALP_ON;
    initialised = false;
    end_measuring();
    talp_unlock();
    if (was_up)
        talp_ending_report_unless_mpi_will();
    return was_up;
}

void talp_monitor_mpi_begin(int rank, int size, talp_reducer *reduce) {
    talp_lock();
    TALP_STORE(talp_world.rank, rank);
    TALP_STORE(talp_world.size, size);
    TALP_RELEASE(talp_world.reduce, reduce);
    bool is_on = talp_monitor_is_on();
    if (is_on) {
        initialised_by_mpi = !initialised;
        initialised = true;
        talp_thread *thread = talp_thread_get();
        /* An OpenMP worker does it on behalf of the thread that it works for. */
        talp_thread *root = thread ? TALP_LOAD(thread->root) : NULL;
        if (thread)
            TALP_RELEASE(talp_main_thread, root ? root : thread);
        /* MPI_Init may have bound the process. */
        talp_affinity_note(!TALP_LOAD(talp_threads)->next);
        TALP_CALL_COMPONENTS(settle);
        talp_ticks now = talp_clock_now();
        talp_cpus_restart(now);
        talp_global_restart(now, thread ? 1 : 0);
        TALP_STORE(talp_live.valid_until, 0);
        talp_role_mpi_begin();
        TALP_CALL_COMPONENTS(mpi_begin);
        talp_salvage_plan();
    }
    talp_unlock();
    if (is_on)
        TALP_CALL_COMPONENTS(after_mpi_begin);
}

void talp_monitor_mpi_end(void) {
    talp_store_note_finalize();
    talp_clock_pause(TALP_HOLD_ENDED);
}

bool talp_monitor_owes_report(void) {
    return TALP_LOAD(owes_report);
}

static talp_table_set tables_for_components(void) {
    talp_table_set tables = 0;
    TALP_EACH_COMPONENT(component, wanted_tables) {
        tables |= (*component)->wanted_tables();
    }
    return tables;
}

bool talp_monitor_needs_merge(void) {
    return (talp_settings.enabled && !talp_settings.partial_output) || tables_for_components();
}

talp_table_set talp_monitor_wanted_tables(void) {
    const talp_table_set per_process =
        TALP_TABLE_BIT(TALP_T_PROCESSES) | TALP_TABLE_BIT(TALP_T_PROCESS_REGIONS);
    bool listed = talp_settings.enabled &&
                  (talp_settings.records & (TALP_RECORDS_NODE | TALP_RECORDS_PROCESS));
    return (TALP_ALL_TABLES & ~TALP_SAVED_TABLES & ~(listed ? 0 : per_process)) |
           tables_for_components();
}

void talp_monitor_close(void) {
    talp_lock();
    end_measuring();
    bool closes = !closed && talp_monitor_owes_report();
    if (closes) {
        closed = true;
        initialised &= !initialised_by_mpi;
        TALP_CALL_COMPONENTS(close);
    }
    talp_unlock();
    if (closes)
        TALP_CALL_COMPONENTS(after_close);
}

void talp_monitor_waive_report(void) {
    talp_monitor_close();
    TALP_STORE(owes_report, false);
}

static bool publish_own_part(void) {
    talp_profile *own;
    talp_reduction alone = {.source = talp_capture_all,
                            .tables = TALP_ALL_TABLES & ~TALP_SAVED_TABLES};
    if (!talp_reduce_alone(&alone, &own)) {
        talp_warn("out of memory: this process's report was not written");
        return false;
    }
    bool written = talp_publish(own);
    talp_profile_free(own);
    return written;
}

bool talp_monitor_publish(const talp_profile *profile) {
    TALP_STORE(owes_report, false);
    bool written = true;
    if (talp_settings.enabled && talp_settings.partial_output)
        written = publish_own_part();
    else if (talp_settings.enabled && profile)
        written = talp_publish(profile);
    if (profile)
        TALP_CALL_COMPONENTS(publish, profile);
    /* Ranks hold on to what they saved until MPI_Finalize shows that the first is done too. */
    if (TALP_LOAD(talp_world.rank) < 0)
        talp_salvage_discard();
    return written;
}

bool talp_monitor_report(void) {
    int saved_errno = errno;
    talp_monitor_close();
    talp_profile *profile = NULL;
    talp_reduction reduction = {.source = talp_capture_all, .tables = talp_monitor_wanted_tables()};
    bool merged = !talp_monitor_needs_merge() || talp_reduce(&reduction, &profile);
    if (merged)
        talp_monitor_publish(profile);
    talp_profile_free(profile);
    errno = saved_errno;
    return merged;
}
