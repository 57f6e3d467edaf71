/* Merges the timers over the ranks, and sends their table to stdout or a file. */
#include <errno.h>
#include <stdlib.h>

#include "output/descriptor.h"
#include "output/file.h"
#include "output/timers.h"
#include "src/api/timers.h"
#include "src/base/guard.h"
#include "src/base/log.h"
#include "src/base/standard_error.h"
#include "talp.h"

static bool print(const talp_profile *profile) {
    flockfile(stdout);
    bool whole = talp_timers_write(stdout, profile);
    bool printed = fflush(stdout) == 0 && whole;
    funlockfile(stdout);
    if (!printed)
        talp_warn("cannot print the timers: %s", talp_file_cause(whole ? errno : ENOMEM));
    return printed;
}

static void print_to_standard_error(const talp_profile *profile) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    bool whole = out && talp_timers_write(out, profile);
    if (out && fclose(out) == 0 && whole && text)
        talp_write_all(talp_standard_error(), text, size);
    else
        talp_warn("cannot print the timers: %s", talp_file_cause(ENOMEM));
    free(text);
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
    print_to_standard_error(profile);
    return false;
}

static int merge_and_print(const char *path) {
    talp_reduction reduction = {.source = talp_capture_timers,
                                .tables = TALP_TABLE_BIT(TALP_T_RUN) | TALP_TABLE_BIT(TALP_T_TREE) |
                                          TALP_TABLE_BIT(TALP_T_METADATA),
                                .reach = TALP_TO_ROOT};
    talp_profile *profile = NULL;
    bool done = talp_reduce(&reduction, &profile);
    if (!done && !talp_reduce_alone(&reduction, &profile))
        talp_warn_job("the timers were not printed: out of memory");
    else if (!done)
        talp_warn_job("the ranks' timers could not be merged, so only rank 0's are shown. "
                      "Every rank must call talp_timers_print");
    /* After a failure or MPI_Finalize, every rank has a profile of its own timers. */
    if (profile && TALP_LOAD(talp_world.rank) <= 0)
        done = (path ? save(profile, path) : print(profile)) && done;
    talp_profile_free(profile);
    return done ? DLB_SUCCESS : DLB_ERR_UNKNOWN;
}

TALP_EXPORT int talp_timers_print(const char *path) {
    return TALP_GUARDED(merge_and_print, path);
}
