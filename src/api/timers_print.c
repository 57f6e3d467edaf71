/* Merges the timers over the ranks, and sends their table to stdout or a file. */
#include <errno.h>

#include "output/file.h"
#include "output/timers.h"
#include "src/api/timers.h"
#include "src/log.h"
#include "talp.h"

static bool print(const talp_profile *profile, FILE *out) {
    flockfile(out);
    bool whole = talp_timers_write(out, profile);
    bool printed = fflush(out) == 0 && whole;
    funlockfile(out);
    if (!printed)
        talp_warn("cannot print the timers: %s", talp_file_cause(whole ? errno : ENOMEM));
    return printed;
}

static bool save(const talp_profile *profile, const char *path) {
    talp_file file;
    if (talp_file_open(&file, path)) {
        if (!talp_timers_write(file.stream, profile))
            file.error = ENOMEM;
        talp_file_commit(&file);
    }
    if (!file.error)
        return true;
    talp_warn("cannot write the timers to %s: %s; they go to stderr", path,
              talp_file_cause(file.error));
    print(profile, stderr);
    return false;
}

TALP_EXPORT int talp_timers_print(const char *path) {
    int application_errno = errno;
    talp_reduction reduction = {.source = talp_capture_timers,
                                .tables = TALP_TABLE_BIT(TALP_T_RUN) | TALP_TABLE_BIT(TALP_T_TREE) |
                                          TALP_TABLE_BIT(TALP_T_METADATA),
                                .reach = TALP_TO_ROOT};
    talp_profile *profile = NULL;
    bool done = talp_reduce(&reduction, &profile);
    if (!done) {
        bool has_own = talp_reduce_alone(&reduction, &profile);
        talp_warn_job(has_own ? "the ranks' timers could not be merged, so only rank 0's are shown"
                              : "the timers were not printed: out of memory");
    }
    /* After a failure or MPI_Finalize, every rank has a profile of its own timers. */
    if (profile && TALP_LOAD(talp_world.rank) <= 0)
        done = (path ? save(profile, path) : print(profile, stdout)) && done;
    talp_profile_free(profile);
    errno = application_errno;
    return done ? DLB_SUCCESS : DLB_ERR_UNKNOWN;
}
