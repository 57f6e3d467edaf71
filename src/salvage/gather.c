#include "src/salvage/gather.h"

#include <unistd.h>

#include "output/saved.h"
#include "src/capture.h"
#include "src/log.h"
#include "src/monitor.h"
#include "src/salvage/background.h"

enum { PATIENCE_S = 5, POLL_NS = TALP_SECOND_NS / 10 };

static talp_saved_list list_run(const char *folder, const talp_saver *own) {
    talp_saved_list run = {0};
    if (talp_saved_list_read(&run, folder, own->job, talp_warn))
        talp_saved_keep_run(&run, *own);
    else
        talp_saved_list_free(&run);
    return run;
}

static bool have_all_finished(const talp_saved_list *run, const talp_saver *own) {
    int finished = 0;
    for (size_t at = 0; at < run->count; at++)
        finished += run->files[at].saver.state == TALP_SAVED_UNMERGED;
    return finished == own->world_size;
}

void talp_gather_wait(const char *folder, const talp_saver *own) {
    int64_t deadline = talp_monotonic_ns() + PATIENCE_S * (int64_t)TALP_SECOND_NS;
    for (;;) {
        talp_saved_list run = list_run(folder, own);
        bool is_whole = have_all_finished(&run, own);
        talp_saved_list_free(&run);
        if (is_whole || talp_monotonic_ns() > deadline)
            return;
        talp_sleep_until(talp_monotonic_ns() + POLL_NS);
    }
}

talp_gathered talp_gather_and_publish(const char *folder, const talp_saver *own, bool has_saved) {
    talp_saved_list run = has_saved ? list_run(folder, own) : (talp_saved_list){0};
    bool is_ours = run.count && (own->rank == 0 || run.files[0].saver.rank != 0);
    talp_reduction alone = {.source = talp_capture_all, .tables = talp_monitor_wanted_tables()};
    talp_profile *profile = is_ours ? talp_saved_merge_run(&run, alone.tables, talp_warn) : NULL;
    bool is_whole = profile && have_all_finished(&run, own) &&
                    talp_profile_count(profile, TALP_T_SAVED) == run.count;
    /* A report on one rank, which says so, is better than none. */
    if (!profile && own->rank == 0)
        talp_reduce_alone(&alone, &profile);
    bool is_spent = talp_monitor_publish(profile) && is_whole;
    for (size_t at = 0; is_spent && at < run.count; at++)
        unlink(run.files[at].path);
    talp_profile_free(profile);
    talp_saved_list_free(&run);
    return is_spent  ? TALP_GATHERED_AND_REMOVED
           : is_ours ? TALP_GATHERED_AND_KEPT
                     : TALP_NOT_GATHERED;
}
