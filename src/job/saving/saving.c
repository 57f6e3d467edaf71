#include "src/job/saving/saving.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "output/reader_note.h"
#include "src/base/background.h"
#include "src/base/guard.h"
#include "src/base/launcher.h"
#include "src/base/log.h"
#include "src/base/signal_mask.h"
#include "src/core/component.h"
#include "src/core/settings.h"
#include "src/core/state.h"
#include "src/core/world.h"
#include "src/job/reporting/final_report.h"
#include "src/job/reporting/publish.h"
#include "src/job/saving/live.h"
#include "src/job/saving/peers.h"
#include "src/job/saving/publisher.h"
#include "src/job/saving/site.h"
#include "src/job/saving/snapshots.h"
#include "src/job/saving/store.h"
#include "src/job/signals/signals.h"
#include "src/process/role.h"

/* Launchers kill the other ranks as soon as one has ended, and those may be saving too. */
enum { LINGER_NS = TALP_SECOND_NS / 2 };

/* The store's lock. Its holder takes no signal but a fault, whose handler then saves nothing. */
static _Atomic bool busy;
static TALP_THREAD_LOCAL _Atomic bool holds_store;

/* Written under that lock. */
static struct {
    bool wants_figures; /* some output is asked for */
    bool will_meet;
    bool may_be_brief;
    bool has_siblings;
    bool is_one_node;
    double snapshot_s;
} plan;
static bool snapshot_is_current; /* nothing was planned or saved since it was begun */
static _Atomic bool has_saved;
static _Atomic bool is_in_exec;
static enum { NO_NOTICE, NOTICE_DUE, NOTICE_PRINTED } notice; /* one process of a launch */

/* False after a timeout, since the holder may be blocked in the file system. */
static bool lock_store(sigset_t *mask_before) {
    if (holds_store)
        return false;
    talp_signals_block(0, mask_before);
    for (int naps = 0; atomic_exchange(&busy, true);) {
        if (!talp_nap(&naps)) {
            talp_signals_set_mask(mask_before);
            return false;
        }
    }
    holds_store = true;
    return true;
}

static void unlock_store(const sigset_t *mask_before) {
    holds_store = busy = false;
    talp_signals_set_mask(mask_before);
}

bool talp_saving_is_busy(void) {
    return busy;
}

static bool has_unreported_figures(void) {
    return talp_monitor_owes_report() && plan.wants_figures && talp_role_reports();
}

static bool wants_figures(void) {
    bool has_output = talp_settings.records || talp_settings.print_summary ||
                      talp_settings.snapshot_s > 0 || talp_settings.trace_dir;
    return !talp_log.unasked && !talp_role_is_helper() &&
           ((talp_settings.enabled && has_output) || talp_caliper_is_configured());
}

/* Processes without MPI that one launcher started share a file system too. */
static void plan_snapshots(void) {
    bool has_mpi = TALP_LOAD(talp_world.rank) >= 0;
    int rank = has_mpi ? TALP_LOAD(talp_world.rank) : talp_launcher_rank();
    int size = has_mpi ? TALP_LOAD(talp_world.size) : talp_launcher_size();
    bool is_placed = rank >= 0 && rank < size;
    int64_t due_ns = talp_snapshots_schedule(
        (talp_snapshot_plan){plan.snapshot_s, is_placed ? rank : 0, is_placed ? size : 1},
        plan.may_be_brief);
    talp_peers_plan(plan.will_meet, due_ns);
}

static void save_on_signal(talp_saved_state reason, bool is_fatal) {
    (is_fatal ? talp_save_for_good : talp_save_for_now)(reason);
}

void talp_saving_plan(void) {
    sigset_t mask;
    if (!lock_store(&mask))
        return;
    plan.wants_figures = wants_figures();
    double snapshot_s = plan.wants_figures ? talp_settings.snapshot_s : 0;
    bool may_be_brief = talp_settings_are_sites();
    bool is_wanted = plan.wants_figures || talp_site_spool();
    plan.will_meet |= is_wanted && talp_world.can_meet && talp_final_report_is_merged();
    bool changes = talp_store_plan(plan.will_meet, plan.wants_figures || !talp_site_spool()) ||
                   snapshot_s != plan.snapshot_s || may_be_brief != plan.may_be_brief;
    plan.may_be_brief = may_be_brief;
    talp_site_plan();
    plan.snapshot_s = snapshot_s;
    plan.has_siblings = talp_store_saver()->world_size > 1 || talp_launcher_size() > 1;
    plan.is_one_node = talp_launcher_local_ranks() == talp_store_saver()->world_size;
    snapshot_is_current &= !changes;
    if (!plan.wants_figures)
        talp_store_remove();
    if (changes)
        plan_snapshots();
    unlock_store(&mask);
    if (is_wanted)
        talp_signals_install(save_on_signal);
    if (talp_settings.external_profiler && !talp_log.unasked && !talp_role_is_helper())
        talp_live_serve(talp_settings.shm_key);
}

bool talp_saving_will_meet(void) {
    return plan.will_meet;
}

/* strerror is not safe in a signal handler. */
static const char *cause_of(int error) {
    switch (error) {
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
        return "the disk is full, or a quota or limit is reached";
    case EACCES:
    case EPERM:
    case EROFS:
        return "writing there is not permitted";
    case ENOTDIR:
    case ELOOP:
        return "a file or another user's link is in the way";
    case EMFILE:
    case ENFILE:
        return "too many files are open";
    default:
        return "the file system reports an error";
    }
}

static void print_failure(const char *what, int error) {
    char after[80];
    stpcpy(stpcpy(after, ": "), cause_of(error));
    talp_print_path(what, talp_store_folder(), after);
}

static void write_file(talp_saved_state reason, bool may_go_on) {
    int error = talp_store_write(reason);
    snapshot_is_current = false;
    /* Only rank 0 prints a warning that applies to every rank. */
    bool may_be_alone = reason != TALP_SAVED_UNMERGED && reason != TALP_SAVED_SIGTERM &&
                        reason != TALP_SAVED_SIGINT;
    if (error && (talp_store_saver()->rank == 0 || may_be_alone))
        print_failure("warning: cannot save the measurements in ", error);
    /* A rank that may yet come to the meeting must not say that it has left. All may be exiting. */
    bool prints_folder = !may_go_on ? talp_peers_mark_left()
                                    : reason != TALP_SAVED_EXIT || talp_store_saver()->rank == 0;
    if (prints_folder && talp_store_has_file() && notice == NO_NOTICE)
        notice = NOTICE_DUE;
}

static void name_folder(const char *before) {
    talp_print_path(before, talp_store_folder(), TALP_HOW_TO_READ);
    TALP_CALL_COMPONENTS(after_naming_folder, talp_store_folder());
}

static void print_folder(void) {
    if (notice != NOTICE_DUE)
        return;
    notice = NOTICE_PRINTED;
    name_folder("the measurements so far are saved in ");
}

static void save(talp_saved_state reason, bool may_go_on) {
    sigset_t mask;
    if (!lock_store(&mask))
        return;
    bool is_for_user = has_unreported_figures();
    bool is_for_site = talp_monitor_owes_report() && talp_site_is_open();
    if (is_for_user || is_for_site)
        talp_store_notify_components(reason, may_go_on);
    if (is_for_user)
        write_file(reason, may_go_on);
    else if (talp_monitor_owes_report())
        talp_store_remove();
    if (is_for_site && !is_for_user && !may_go_on)
        talp_peers_mark_left();
    has_saved |= (is_for_site && talp_site_save(reason, may_go_on)) || is_for_user;
    if ((is_for_user || is_for_site) && !may_go_on)
        talp_state_move(TALP_SAVED);
    /* Ranks that could not merge print nothing yet, since their files may still become a report. */
    if (reason != TALP_SAVED_UNMERGED && TALP_LOAD(talp_state) != TALP_FINISHED)
        print_folder();
    unlock_store(&mask);
}

static void save_for_good(talp_saved_state reason) {
    static atomic_flag has_lingered = ATOMIC_FLAG_INIT;
    save(reason, false);
    talp_live_withdraw();
    if (TALP_LOAD(talp_state) == TALP_SAVED && reason != TALP_SAVED_UNMERGED && has_saved &&
        plan.has_siblings && !atomic_flag_test_and_set(&has_lingered))
        talp_sleep_until(talp_monotonic_ns() + LINGER_NS);
}

static bool may_have_figures(void) {
    return talp_monitor_owes_report() || TALP_LOAD(talp_state) == TALP_SAVED;
}

void talp_save_for_good(talp_saved_state reason) {
    if (may_have_figures())
        TALP_GUARDED(save_for_good, reason);
}

void talp_save_for_now(talp_saved_state reason) {
    if (may_have_figures())
        TALP_GUARDED(save, reason, true);
}

void talp_saving_print_folder(void) {
    if (TALP_LOAD(talp_state) == TALP_SAVED)
        TALP_GUARDED(save, TALP_SAVED_EXIT, false);
}

typedef enum { LEAVE_FILES, REMOVE_OWN_FILES, REMOVE_MARKERS_TOO } cleaning;

static void finish(cleaning how) {
    sigset_t mask;
    if (!lock_store(&mask))
        return;
    if (talp_state_move(TALP_FINISHED) && how != LEAVE_FILES) {
        talp_store_remove();
        talp_peers_remove_markers(how == REMOVE_MARKERS_TOO);
    }
    unlock_store(&mask);
    talp_live_withdraw();
    talp_signals_restore();
}

void talp_saving_record_for_site(void) {
    if (talp_site_may_record())
        talp_store_notify_components(TALP_SAVED_EXIT, false);
    talp_site_save(TALP_SAVED_UNMERGED, false);
}

void talp_saving_discard(void) {
    if (talp_monitor_owes_report())
        finish(REMOVE_OWN_FILES);
}

void talp_saving_keep(void) {
    save(TALP_SAVED_UNMERGED, false);
    if (notice == NOTICE_DUE)
        name_folder("the measurements stay in ");
    finish(LEAVE_FILES);
}

static talp_gathering gathering(bool waits, talp_table_set tables) {
    talp_gathering run = {.own = talp_store_saver_now(TALP_SAVED_UNMERGED),
                          .has_saved = talp_store_has_file(),
                          .waits = waits,
                          .is_one_node = plan.is_one_node,
                          .tables = tables};
    strcpy(run.folder, talp_store_folder());
    return run;
}

/* Caliper's outputs need the process itself, so with those alone the figures stay saved. */
static talp_gathered publish_in_child(bool waits) {
    sigset_t mask;
    if (!talp_settings.enabled || !lock_store(&mask))
        return TALP_GATHERED_AND_KEPT;
    talp_gathering run = gathering(waits, talp_publish_tables());
    talp_gathered outcome = talp_publish_in_child(&run);
    if (outcome == TALP_GATHERED_AND_REMOVED && talp_monitor_owes_report())
        talp_store_notify_components(TALP_SAVED_EXIT, false);
    unlock_store(&mask);
    return outcome;
}

void talp_saving_report_in_child(void) {
    if (!plan.wants_figures || publish_in_child(false) == TALP_GATHERED_AND_REMOVED)
        finish(REMOVE_OWN_FILES);
    else
        talp_saving_keep();
}

/* A report on one rank, which says so, is better than none. */
static bool publish_run(const talp_profile *run) {
    return !run && talp_store_saver()->rank == 0 ? talp_final_report_publish_alone()
                                                 : talp_final_report_publish(run);
}

static void publish_saved_run(bool waits, bool restricted) {
    bool gathers = talp_store_saver()->rank == 0 || notice != NO_NOTICE;
    talp_gathered outcome = TALP_NOT_GATHERED;
    talp_site_gather(waits);
    if (talp_log.unasked) {
        finish(LEAVE_FILES);
        return;
    }
    if (restricted && (gathers || talp_settings.partial_output)) {
        outcome = publish_in_child(waits);
    } else if (gathers) {
        talp_gathering run = gathering(waits, talp_final_report_tables());
        outcome = talp_gather(&run, publish_run);
    } else if (!restricted) {
        talp_final_report_publish(NULL);
    }
    if (outcome == TALP_GATHERED_AND_KEPT && talp_store_has_file())
        name_folder("the ranks' measurements stay in ");
    finish(outcome == TALP_GATHERED_AND_REMOVED ? REMOVE_MARKERS_TOO : LEAVE_FILES);
}

void talp_saving_after_mpi(bool restricted) {
    if (TALP_LOAD(talp_state) == TALP_SAVED)
        TALP_GUARDED(publish_saved_run, false, restricted);
}

void talp_saving_end_without_barrier(bool restricted) {
    int64_t deadline = talp_monotonic_ns() + TALP_GATHER_TIMEOUT_S * (int64_t)TALP_SECOND_NS;
    save_for_good(TALP_SAVED_UNMERGED);
    if (TALP_LOAD(talp_state) != TALP_SAVED)
        return;
    publish_saved_run(true, restricted);
    /* The first rank to exit may make the launcher kill the one that writes the report. */
    for (int naps = 0; talp_store_saver()->rank != 0 && talp_monotonic_ns() < deadline &&
                       (talp_store_file_is_there() || talp_peers_have_left_marker());)
        talp_nap(&naps);
    rmdir(talp_store_folder());
}

void talp_saving_before_exec(bool keeps_figures) {
    sigset_t mask;
    is_in_exec = true;
    if (keeps_figures) {
        save(TALP_SAVED_EXEC, true);
    } else if (lock_store(&mask)) {
        talp_store_remove();
        unlock_store(&mask);
    }
}

void talp_saving_after_failed_exec(void) {
    is_in_exec = false;
}

void talp_saving_after_fork(void) {
    holds_store = busy = false;
    plan.wants_figures = plan.will_meet = false;
    notice = NO_NOTICE;
    talp_store_after_fork();
    talp_site_after_fork();
    talp_peers_forget_markers();
    talp_signals_restore();
}

bool talp_saving_begin_snapshot(talp_saver *saver) {
    sigset_t mask;
    if (!lock_store(&mask))
        return false;
    bool is_due = has_unreported_figures();
    if (!is_due && TALP_LOAD(talp_state) == TALP_STANDBY)
        talp_store_remove();
    snapshot_is_current = is_due;
    *saver = talp_store_saver_now(TALP_SAVED_SNAPSHOT);
    unlock_store(&mask);
    return is_due;
}

/* Only a user who asked for snapshots is told of them. */
static void report_snapshot(int error) {
    static int last_error = -1;
    bool is_news = plan.snapshot_s > 0 && error != last_error && talp_store_saver()->rank == 0;
    if (is_news && error)
        print_failure("warning: cannot save a snapshot in ", error);
    else if (is_news && !talp_settings.quiet && talp_store_has_file())
        talp_print_path("snapshots go to ", talp_store_folder(), TALP_HOW_TO_READ);
    last_error = error;
}

/* A snapshot that is synced survives a crash of the node. Returns 0 or an errno value. */
static int write_to_disk(int file, const void *bytes, size_t size, bool syncs) {
    int error = talp_write_all(file, bytes, size) ? 0 : errno;
    if (!error && syncs && fdatasync(file) != 0 && errno != EINVAL)
        error = errno;
    return close(file) != 0 && errno != EINTR && !error ? errno : error;
}

void talp_saving_write_snapshot(const void *bytes, size_t size, bool syncs) {
    sigset_t mask;
    if (!lock_store(&mask))
        return;
    bool is_due = snapshot_is_current && has_unreported_figures() && !is_in_exec;
    int file = is_due ? talp_store_begin_snapshot() : -1;
    int error = errno;
    unlock_store(&mask);
    if (file >= 0)
        error = write_to_disk(file, bytes, size, syncs);
    if (!is_due || !lock_store(&mask))
        return;
    int refusal = talp_store_end_snapshot(!error);
    if (has_unreported_figures())
        report_snapshot(error ? error : refusal);
    unlock_store(&mask);
}

bool talp_saving_check_peers(void) {
    sigset_t mask;
    if (!plan.will_meet)
        return true;
    if (!talp_peers_all_have_files() || !lock_store(&mask))
        return false;
    if (has_unreported_figures())
        talp_peers_mark_all_monitored();
    unlock_store(&mask);
    return true;
}
