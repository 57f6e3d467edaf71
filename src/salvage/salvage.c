#include "src/salvage/salvage.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "output/escape.h"
#include "src/component.h"
#include "src/launcher.h"
#include "src/log.h"
#include "src/monitor.h"
#include "src/role.h"
#include "src/salvage/background.h"
#include "src/salvage/gather.h"
#include "src/salvage/live.h"
#include "src/salvage/signals.h"
#include "src/salvage/snapshots.h"
#include "src/salvage/store.h"
#include "src/settings.h"

/* Launchers kill the other ranks as soon as one has ended, and those may be saving too. */
enum { LINGER_NS = TALP_SECOND_NS / 2, MAX_FOLDER_SHOWN = 600 };

typedef enum {
    UNPLANNED,
    AT_RISK, /* the figures are nowhere else */
    SAVED,   /* for good */
    DONE,    /* reported, or not this process's to save */
} phase;

/* The store's lock. Its holder takes no signal, so a handler never waits for its own thread. */
static atomic_flag busy = ATOMIC_FLAG_INIT;

/* Written under that lock. */
static _Atomic phase now_in;
static _Atomic bool has_siblings;
static bool has_saved;
static bool speaks_for_job;
static bool has_snapshot;

/* Gives up on a holder that a file system keeps waiting. */
static bool enter(sigset_t *mask_before) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, mask_before);
    for (int naps = 0; atomic_flag_test_and_set(&busy);) {
        if (!talp_nap(&naps)) {
            pthread_sigmask(SIG_SETMASK, mask_before, NULL);
            return false;
        }
    }
    return true;
}

static void leave(const sigset_t *mask_before) {
    atomic_flag_clear(&busy);
    pthread_sigmask(SIG_SETMASK, mask_before, NULL);
}

static bool wants_figures(void) {
    const char *caliper = getenv("CALI_CONFIG");
    bool has_output = talp_settings.records || talp_settings.print_summary ||
                      talp_settings.snapshot_s > 0 || talp_settings.trace_dir;
    return !talp_role_is_helper() &&
           ((talp_settings.enabled && has_output) || (caliper && *caliper));
}

void talp_salvage_plan(void) {
    sigset_t mask;
    if (now_in > AT_RISK || !enter(&mask))
        return;
    if (now_in <= AT_RISK) {
        talp_store_plan();
        has_siblings = talp_store_saver()->world_size > 1 || talp_launcher_size() > 1;
        now_in = wants_figures() ? AT_RISK : UNPLANNED;
    }
    leave(&mask);
    if (now_in == AT_RISK) {
        talp_signals_take();
        talp_snapshots_schedule(talp_settings.snapshot_s);
    }
    if (talp_settings.external_profiler && !talp_role_is_helper())
        talp_live_serve(talp_settings.shm_key);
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

/* One line about the folder. */
static void say(const char *before, const char *after, const char *more) {
    char line[MAX_FOLDER_SHOWN + 256];
    char *end = stpcpy(line, before);
    end += talp_copy_terminal(end, MAX_FOLDER_SHOWN, talp_store_folder());
    end = stpcpy(stpcpy(stpcpy(end, after), more), "\n");
    if (!talp_settings.silent)
        talp_write_all(STDERR_FILENO, line, (size_t)(end - line));
}

static void write_file(talp_saved_state reason) {
    int error = talp_store_write(reason);
    has_saved = !error;
    /* The first rank speaks for all, of what befalls all. */
    bool may_be_alone = reason == TALP_SAVED_MPI_ABORT || reason == TALP_SAVED_EXIT;
    if (error && (talp_store_saver()->rank == 0 || may_be_alone))
        say("talp: warning: cannot save the measurements in ", ": ", cause_of(error));
    if (!error && !speaks_for_job)
        speaks_for_job = talp_store_claim_notice();
}

/* Ranks that could not meet keep quiet at first, since they may yet get a report. */
static void name_the_folder(talp_saved_state reason) {
    static bool named;
    if (named || !speaks_for_job ||
        (reason == TALP_SAVED_UNMERGED && talp_store_saver()->world_size))
        return;
    named = true;
    say("talp: the measurements so far are saved in ", "; talp-report reads that folder", "");
}

static void save(talp_saved_state reason, phase next) {
    int application_errno = errno;
    sigset_t mask;
    if ((now_in == AT_RISK || now_in == SAVED) && enter(&mask)) {
        if (now_in == AT_RISK) {
            TALP_CALL_COMPONENTS(salvage, reason, next == AT_RISK);
            write_file(reason);
            now_in = next;
        }
        if (now_in != DONE)
            name_the_folder(reason);
        leave(&mask);
    }
    errno = application_errno;
}

void talp_salvage_save(talp_saved_state reason) {
    static atomic_flag has_lingered = ATOMIC_FLAG_INIT;
    save(reason, SAVED);
    talp_live_withdraw();
    if (now_in == SAVED && reason != TALP_SAVED_UNMERGED && has_siblings &&
        !atomic_flag_test_and_set(&has_lingered))
        talp_sleep_until(talp_monotonic_ns() + LINGER_NS);
}

void talp_salvage_save_for_now(talp_saved_state reason) {
    save(reason, AT_RISK);
}

void talp_salvage_snapshot(void) {
    sigset_t mask;
    if (now_in != AT_RISK || !enter(&mask))
        return;
    int error = now_in == AT_RISK ? talp_store_write(TALP_SAVED_SNAPSHOT) : 0;
    bool is_first = now_in == AT_RISK && !error && !has_snapshot && talp_store_saver()->rank == 0;
    has_snapshot |= is_first;
    if (is_first && !talp_settings.quiet)
        say("talp: snapshots go to ", "; talp-report reads that folder", "");
    char folder[MAX_FOLDER_SHOWN];
    talp_copy_terminal(folder, sizeof folder, talp_store_folder());
    leave(&mask);
    /* This takes the monitor's lock, whose holder may be waiting for ours. */
    if (error)
        talp_warn_job("cannot save a snapshot in %s: %s", folder, cause_of(error));
}

static void finish(bool removes) {
    sigset_t mask;
    if (now_in == DONE || !enter(&mask))
        return;
    if (removes)
        talp_store_remove();
    now_in = DONE;
    leave(&mask);
    talp_live_withdraw();
    talp_signals_give_back();
}

void talp_salvage_discard(void) {
    int application_errno = errno;
    if (now_in != SAVED)
        finish(true);
    errno = application_errno;
}

void talp_salvage_disown(void) {
    now_in = DONE;
    talp_signals_give_back();
}

/* Returns whether this rank's file is no longer needed. */
static bool publish_saved_run(void) {
    talp_gathered outcome =
        talp_gather_and_publish(talp_store_folder(), talp_store_saver(), has_saved);
    if (outcome == TALP_GATHERED_AND_KEPT)
        say("talp: the ranks' measurements stay in ", "; talp-report reads that folder", "");
    return outcome == TALP_GATHERED_AND_REMOVED;
}

void talp_salvage_after_mpi(void) {
    int application_errno = errno;
    const talp_saver *own = talp_store_saver();
    if (!talp_monitor_owes_report()) {
        talp_salvage_discard();
    } else if (now_in == SAVED && (own->rank == 0 || speaks_for_job)) {
        finish(publish_saved_run());
    } else if (now_in == SAVED) {
        talp_monitor_publish(NULL);
        finish(false);
    }
    errno = application_errno;
}

void talp_salvage_end_without_barrier(void) {
    talp_salvage_save(TALP_SAVED_UNMERGED);
    if (now_in != SAVED || talp_store_saver()->rank != 0)
        return;
    if (has_saved)
        talp_gather_wait(talp_store_folder(), talp_store_saver());
    finish(publish_saved_run());
}
