#include "src/process/claim.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "metrics/hash.h"
#include "output/file.h"
#include "output/path.h"
#include "saved/process.h"

enum { MAX_NAMES = 1000, HEAD_BYTES = 512 };

bool talp_is_appended_to(const char *path) {
    return strcasecmp(talp_path_extension(path), ".csv") == 0;
}

static bool is_newer(const struct stat *file, const talp_destination *to) {
    return to->start <= (double)file->st_mtim.tv_sec + (double)file->st_mtim.tv_nsec / 1e9;
}

static bool is_other_run_of_job(const char *path, const char *run_tag) {
    char head[HEAD_BYTES + 1] = "";
    size_t size = talp_read_start(path, head, HEAD_BYTES);
    return size > 0 && !strstr(head, run_tag) &&
           memmem(head, size, run_tag, strlen(run_tag) - TALP_RUN_DIGITS);
}

static bool holds_report_of_job(const char *path, const talp_destination *to) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
           (is_newer(&status, to) || (*to->run_tag && is_other_run_of_job(path, to->run_tag)));
}

/* False if another process is writing this name. If no lock file can be made, this is true, and
 * writing the report gives the error. */
static bool lock(talp_claim *claim, const talp_destination *to) {
    const char *name = basename(claim->path);
    struct stat status;
    int size = snprintf(claim->lock, sizeof claim->lock, "%.*s.talp-%016" PRIx64 ".lock",
                        (int)(name - claim->path), claim->path, talp_hash_text(name));
    bool has_place = *name && size < PATH_MAX && talp_make_parents(claim->path);
    /* One from before this process began was left by a writer that died. */
    if (has_place && lstat(claim->lock, &status) == 0 && !is_newer(&status, to))
        unlink(claim->lock);
    int file = has_place ? open(claim->lock, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    if (file >= 0) {
        close(file);
        return true;
    }
    claim->lock[0] = '\0';
    return !has_place || errno != EEXIST;
}

bool talp_claim_name(talp_claim *claim, const talp_destination *to) {
    memcpy(claim->path, to->path, sizeof claim->path);
    claim->lock[0] = '\0';
    if (talp_is_appended_to(to->path) || talp_path_is_stream(to->path))
        return true;
    for (int tries = 1; tries <= MAX_NAMES; tries++) {
        /* A name with our suffix must not replace any file. */
        if (lock(claim, to) &&
            !(tries == 1 ? holds_report_of_job(claim->path, to) : access(claim->path, F_OK) == 0))
            return true;
        talp_claim_release(claim);
        char suffix[48];
        int size = snprintf(suffix, sizeof suffix, "_%" PRId64, to->pid);
        if (tries > 1)
            snprintf(suffix + size, sizeof suffix - (size_t)size, "_%d", tries);
        if (!talp_path_with_suffix(claim->path, to->path, suffix))
            return false;
    }
    errno = EEXIST;
    return false;
}

void talp_claim_release(const talp_claim *claim) {
    if (*claim->lock)
        unlink(claim->lock);
}
