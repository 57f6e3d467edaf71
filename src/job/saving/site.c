#include "src/job/saving/site.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "metrics/hash.h"
#include "metrics/merge.h"
#include "output/descriptor.h"
#include "output/site.h"
#include "saved/merge.h"
#include "src/base/background.h"
#include "src/base/child.h"
#include "src/base/launcher.h"
#include "src/base/signal_mask.h"
#include "src/core/component.h"
#include "src/core/settings.h"
#include "src/core/state.h"
#include "src/core/world.h"
#include "src/job/reporting/shutdown.h"
#include "src/job/saving/store.h"
#include "src/process/recorded.h"
#include "src/process/role.h"
#include "src/sources/resources/job_row.h"
#include "src/sources/resources/life.h"

enum {
    LIMIT_MS = 4000,
    /* After that limit the spool is left alone for so long, which makes its cost half a percent. */
    REST_S = 800,
    LEAST_PATIENCE_S = 600, /* with a late rank */
    LONG_RUN_S = 400,       /* its last figures are worth one more try */
    /* With less CPU time than these, a process is no more than a wrapper or a wait. */
    LEAST_OF_FIRST_NS = 50000000,
    LEAST_OF_NESTED_NS = 200000000,
    LEAST_OF_WRAPPER_NS = 500000000, /* it has that of mpirun */
};

static const talp_table_set record_tables = TALP_ALL_TABLES & ~TALP_SAVED_TABLES &
                                            ~TALP_TABLE_BIT(TALP_T_PROCESSES) &
                                            ~TALP_TABLE_BIT(TALP_T_PROCESS_REGIONS);

static _Atomic enum { UNPLANNED, OPEN, SAVED, RECORDED, DONE } progress;

/* The lock for the rest. Its holders are guarded, so no handler waits for its own thread. */
static _Atomic bool busy;
static talp_site_order order;
static talp_spool_news news;
static bool has_tried_last;
static bool is_shell;
static talp_site_outcome outcome_here;
static talp_recorded_time time_at_close; /* of a rank */
static int64_t recorded_at_ns;
static talp_profile *merged; /* on the first rank, until it exits */

/* For the one thread that takes snapshots. */
static int snapshot_file = -1;
static talp_recorded_time snapshot_time;

static bool lock(void) {
    for (int naps = 0; atomic_exchange(&busy, true);)
        if (!talp_nap(&naps))
            return false;
    return true;
}

static void unlock(void) {
    busy = false;
}

static bool is_rank(void) {
    return TALP_LOAD(talp_world.rank) >= 0;
}

bool talp_site_is_open(void) {
    return progress == OPEN;
}

bool talp_site_has_recorded(void) {
    return progress == RECORDED;
}

static uint64_t token_of_run(const talp_saver *own) {
    const char *job = talp_launcher_batch_job();
    if (own->world_size <= 1)
        return talp_site_token();
    uint64_t token = talp_hash_word(talp_hash_text(own->job), talp_hash_text(job ? job : ""));
    return talp_hash_word(talp_hash_word(token, geteuid()), (uint64_t)own->world_size);
}

/* Ranks that begin around midnight should agree on the day. */
static int64_t time_of_begin(void) {
    const char *of_job = getenv("SLURM_JOB_START_TIME");
    int64_t began = of_job ? strtoll(of_job, NULL, 10) : 0;
    return began > 0 ? began : (int64_t)talp_role_start_time();
}

/* Returns the file for an order, placed where the stream goes; or -1. */
static int new_input(void) {
    int file = memfd_create("talp-order", MFD_CLOEXEC);
    if (file >= 0)
        lseek(file, sizeof order, SEEK_SET);
    return file;
}

/* Closes the file. */
static talp_site_outcome run(talp_site_task task, int input) {
    int status = TALP_CHILD_NOT_STARTED;
    order.task = task;
    bool is_last = order.is_last;
    order.syncs = talp_is_background_thread();
    bool is_worth_trying =
        talp_monotonic_ns() >= news.hangs_until_ns ||
        (is_last && !has_tried_last && talp_role_age_ns() / TALP_SECOND_NS >= LONG_RUN_S);
    if (input >= 0 && is_worth_trying && lseek(input, 0, SEEK_SET) == 0 &&
        talp_write_all(input, &order, sizeof order)) {
        status = talp_child_run(
            &(talp_child){(const char *const[]){"talp-record", NULL}, {input, -1, -1}, LIMIT_MS});
        syscall(SYS_pread64, input, &order, sizeof order, 0);
        if (order.least_run_ns)
            news.least_run_ns = order.least_run_ns;
    }
    if (input >= 0)
        close(input);
    if (status == TALP_CHILD_TIMED_OUT) {
        news.hangs_until_ns = talp_monotonic_ns() + REST_S * (int64_t)TALP_SECOND_NS;
        has_tried_last = is_last;
    }
    return status >= 0 && status < TALP_SITE_FAILED ? status : TALP_SITE_FAILED;
}

static void remove_saved_file(void) {
    if (*order.folder)
        run(TALP_SITE_REMOVE, new_input());
}

void talp_site_plan(void) {
    const talp_saver *own = talp_store_saver();
    bool is_new = progress == UNPLANNED || own->world_size != order.own.world_size;
    if (!talp_site_spool() || progress > OPEN || !is_new || !lock())
        return;
    remove_saved_file();
    order =
        (talp_site_order){.own = *own, .began = time_of_begin(), .run_token = token_of_run(own)};
    strcpy(order.spool, talp_site_spool());
    strcpy(order.file_name, talp_store_file_name());
    order.has_peers = own->world_size > talp_launcher_local_ranks();
    is_shell = talp_role_is_shell();
    talp_recorded_open();
    if (is_rank())
        talp_recorded_set_kind(TALP_RECORDER_RANK);
    progress = OPEN;
    unlock();
}

/* By what it has done itself. Nested processes that do little stay in their ancestor's record. */
static bool deserves_record(const talp_job_share *share, const talp_recorded_above *above) {
    int64_t cpu = share->own.user + share->own.system + share->running_children;
    bool is_brief = share->own.wall < TALP_SECOND_NS;
    if (is_rank() || *order.record)
        return true;
    if (talp_role_is_helper() || above->has_rank)
        return false;
    int64_t least = share->recorded_wall && !is_shell ? LEAST_OF_WRAPPER_NS
                    : above->has_recorder             ? LEAST_OF_NESTED_NS
                                                      : LEAST_OF_FIRST_NS;
    if (above->has_recorder)
        return !is_brief && !is_shell && cpu >= least;
    if (cpu >= least || (is_brief && talp_role_has_made_measured_call()))
        return true;
    /* It has held its CPUs for nothing. */
    return share->own.wall - share->recorded_wall >= TALP_SECOND_NS + share->recorded_wall / 10;
}

/* Cheap enough for the end of every command. */
bool talp_site_may_record(void) {
    if (progress != OPEN && progress != RECORDED)
        return false;
    talp_life life = talp_life_so_far();
    return is_rank() || talp_role_has_made_measured_call() || life.wall >= TALP_SECOND_NS ||
           life.own.user + life.own.system + life.waited_for.user + life.waited_for.system >=
               LEAST_OF_FIRST_NS;
}

static talp_recorded_above ask_ancestors(void) {
    talp_recorded_above above = talp_recorded_look_above();
    if (above.news.hangs_until_ns > news.hangs_until_ns)
        news.hangs_until_ns = above.news.hangs_until_ns;
    if (!news.least_run_ns)
        news.least_run_ns = above.news.least_run_ns;
    return above;
}

/* Gives the time that a capture would hold now. */
static bool wants_capture(talp_recorded_time *time, bool however_early) {
    if (!talp_site_may_record())
        return false;
    talp_recorded_above above = ask_ancestors();
    talp_job_share share = talp_job_share_now();
    *time = share.own;
    return deserves_record(&share, &above) && (however_early || time->wall >= news.least_run_ns);
}

static bool write_to(void *file, const void *bytes, size_t size) {
    return talp_write_all(*(int *)file, bytes, size);
}

static int capture(talp_saved_state state, int64_t interval_ns) {
    order.own.state = state;
    order.own.end = talp_saver_now();
    order.own.interval_ns = (double)interval_ns;
    int file = new_input();
    talp_job_row_is_for_site = true;
    bool is_whole = file >= 0 && talp_store_encode(&order.own, write_to, &file);
    talp_job_row_is_for_site = false;
    if (file >= 0 && !is_whole)
        close(file);
    return is_whole ? file : -1;
}

/* What the site leaves out must not turn up in a script's record either. */
static void tell_ancestors(talp_site_outcome outcome, talp_recorded_time time) {
    if (outcome == TALP_SITE_FAILED)
        talp_recorded_pass_on(news);
    else
        talp_recorded_tell(outcome == TALP_SITE_TOO_SHORT ? (talp_recorded_time){0} : time, news);
}

static bool save(talp_saved_state reason, bool may_go_on) {
    talp_recorded_time time = {0};
    talp_site_outcome outcome = TALP_SITE_TOO_SHORT;
    bool is_record = !may_go_on && !is_rank();
    order.is_last = !may_go_on;
    if (wants_capture(&time, is_rank() && reason == TALP_SAVED_UNMERGED)) {
        outcome = run(is_record ? TALP_SITE_RECORD_OWN : TALP_SITE_SAVE, capture(reason, 0));
        tell_ancestors(outcome, time);
    } else if (!may_go_on && *order.folder) {
        remove_saved_file();
        tell_ancestors(outcome, time);
    }
    recorded_at_ns = talp_monotonic_ns();
    if (!may_go_on)
        progress = is_record ? RECORDED : SAVED;
    return outcome == TALP_SITE_WRITTEN;
}

bool talp_site_save(talp_saved_state reason, bool may_go_on) {
    if (progress != OPEN || !lock())
        return false;
    bool is_written = progress == OPEN && save(reason, may_go_on);
    unlock();
    return is_written;
}

static bool takes_snapshots(void) {
    return progress == OPEN && !order.is_last;
}

void talp_site_take_snapshot(int64_t interval_ns) {
    if (!takes_snapshots() || !lock())
        return;
    if (takes_snapshots() && wants_capture(&snapshot_time, order.has_peers))
        snapshot_file = capture(TALP_SAVED_SNAPSHOT, interval_ns);
    unlock();
}

void talp_site_end_snapshot(bool writes) {
    int file = snapshot_file;
    snapshot_file = -1;
    bool is_locked = file >= 0 && writes && lock();
    if (is_locked && takes_snapshots())
        tell_ancestors(run(TALP_SITE_SAVE, file), snapshot_time);
    else if (file >= 0)
        close(file);
    if (is_locked)
        unlock();
}

/* A rank that cannot reach the spool cannot say that it has left, so the answer lasts only so long.
 */
bool talp_site_ranks_are_all_monitored(void) {
    static int64_t until_ns;
    if (!until_ns)
        until_ns = talp_monotonic_ns() + LEAST_PATIENCE_S * (int64_t)TALP_SECOND_NS +
                   talp_role_age_ns() / 10;
    sigset_t before;
    talp_signals_block(0, &before);
    bool is_locked = progress == OPEN && talp_monotonic_ns() < until_ns && lock();
    bool are_all = is_locked && order.has_peers && *order.folder &&
                   run(TALP_SITE_ASK, new_input()) == TALP_SITE_WRITTEN;
    if (is_locked)
        unlock();
    talp_signals_set_mask(&before);
    return are_all;
}

static talp_site_outcome record_merged(void) {
    talp_row job;
    if (!merged || !talp_profile_lookup(merged, TALP_T_JOB, 0, "", &job))
        return TALP_SITE_FAILED;
    if (!*order.record && job.value[TALP_F_WALL] < (double)news.least_run_ns)
        return TALP_SITE_TOO_SHORT;
    int file = new_input();
    if (file < 0)
        return TALP_SITE_FAILED;
    talp_encoder encoder;
    talp_encoder_begin(&encoder, write_to, &file, record_tables, 0);
    talp_encoder_profile(&encoder, merged);
    if (talp_encoder_end(&encoder))
        return run(TALP_SITE_RECORD_RUN, file);
    close(file);
    return TALP_SITE_FAILED;
}

static void publish(const talp_profile *profile) {
    if (progress != OPEN || !is_rank() || !lock())
        return;
    merged = talp_profile_new(TALP_PROFILE_MERGED);
    if (merged && !talp_profile_merge(merged, profile, record_tables, false)) {
        talp_profile_free(merged);
        merged = NULL;
    }
    talp_shutdown_mark(profile);
    ask_ancestors();
    order.is_last = true;
    outcome_here = record_merged();
    unlock();
}

static talp_table_set wanted_tables(void) {
    return talp_site_spool() && is_rank() ? record_tables : 0;
}

/* Ranks may spin for long while they wait for each other, and their capture follows that. */
static void note_time(talp_encoder *encoder, const talp_instant *when) {
    (void)encoder;
    (void)when;
    if (progress == OPEN && is_rank() && TALP_LOAD(talp_state) == TALP_CLOSED &&
        !talp_is_background_thread())
        time_at_close = talp_job_share_now().own;
}

TALP_COMPONENT(site) = {.wanted_tables = wanted_tables, .capture = note_time, .publish = publish};

talp_site_outcome talp_site_outcome_here(void) {
    return outcome_here;
}

void talp_site_settle(talp_site_outcome outcome) {
    if (progress != OPEN || !lock())
        return;
    order.is_last = true;
    if (outcome == TALP_SITE_FAILED) {
        save(TALP_SAVED_UNMERGED, false);
    } else {
        remove_saved_file();
        tell_ancestors(outcome, time_at_close);
    }
    progress = outcome == TALP_SITE_FAILED || outcome == TALP_SITE_EXCLUDED ? DONE : RECORDED;
    unlock();
}

/* The second rank steps in if the first is not monitored. */
void talp_site_gather(bool waits) {
    if (progress != SAVED || !lock())
        return;
    order.waits = waits;
    if (*order.folder && order.own.rank <= 1 && order.own.state == TALP_SAVED_UNMERGED)
        run(TALP_SITE_GATHER, new_input());
    progress = DONE;
    unlock();
}

/* The next program takes over this one's life, unless that was a script's. An exec may fail, so
 * the record may yet be replaced. */
void talp_site_before_exec(bool is_measured_after) {
    if (progress != OPEN || !lock())
        return;
    if (is_measured_after && !talp_life_has_been_script()) {
        remove_saved_file();
    } else if (talp_monotonic_ns() - recorded_at_ns > TALP_SECOND_NS) {
        talp_store_notify_components(TALP_SAVED_EXEC, true);
        save(is_rank() ? TALP_SAVED_EXEC : TALP_SAVED_UNMERGED, false);
        order.is_last = false;
        progress = OPEN;
    }
    unlock();
}

void talp_site_after_fork(void) {
    progress = UNPLANNED;
    busy = false;
    snapshot_file = -1;
    order.folder[0] = '\0';
    talp_recorded_after_fork();
}

void talp_site_add_shutdown(int status) {
    enum { TELLING_NS = TALP_SECOND_NS / 10 };
    if (progress != RECORDED || !lock())
        return;
    if (merged) {
        talp_recorded_time time = talp_job_share_now().own;
        if (talp_shutdown_extend(merged, status))
            tell_ancestors(record_merged(), time);
        talp_profile_free(merged);
        merged = NULL;
    } else if (!is_rank() &&
               ((status & 0xFF) || talp_monotonic_ns() - recorded_at_ns > TELLING_NS)) {
        talp_job_note_exit(status);
        talp_life_reopen();
        save(TALP_SAVED_UNMERGED, false);
    }
    progress = DONE;
    unlock();
}
