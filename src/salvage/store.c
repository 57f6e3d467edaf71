#include "src/salvage/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "output/file.h"
#include "output/path.h"
#include "output/saved_process.h"
#include "src/capture.h"
#include "src/launcher.h"
#include "src/monitor.h"
#include "src/output_name.h"
#include "src/role.h"
#include "src/salvage/background.h"
#include "src/settings.h"

enum { MAX_TRIES = 3 };

typedef struct {
    char folder[PATH_MAX];
    char name[NAME_MAX - sizeof "..tmp"];
} place;

static place own;
static char temporary[NAME_MAX + 1];
static char notice[sizeof ".notice-" + TALP_JOB_TAG_SIZE];
static talp_saver saver;
static bool has_file;
static bool has_notice;
static _Atomic int64_t finalize_began_ns;

/* Static, since a signal may find a thread with little stack. */
static struct {
    int file;
    size_t used;
    unsigned char bytes[32768];
} pending;

static void name_folder(char folder[PATH_MAX]) {
    char output[PATH_MAX];
    const char *suffix = talp_role_is_spawned() ? "_spawned" : "";
    if (!talp_output_name_of_job(output) &&
        !talp_path_expand(output, talp_start_directory, "talp", &(talp_path_values){"", "", ""}))
        output[0] = '\0';
    if (!*output || snprintf(folder, PATH_MAX, "%s%s.partial", output, suffix) >= PATH_MAX)
        snprintf(folder, PATH_MAX, "talp%s.partial", suffix);
}

static void identify(void) {
    talp_process_status status = {0};
    talp_process_read(getpid(), &status);
    saver.pid = getpid();
    saver.start_ticks = status.start_ticks;
    saver.start = talp_role_start_time();
    memcpy(saver.host, talp_this_host().text, sizeof saver.host);
    uint64_t job = talp_launcher_job();
    if (job)
        snprintf(saver.job, sizeof saver.job, "%016" PRIx64, job);
    snprintf(notice, sizeof notice, ".notice-%s", saver.job);
}

void talp_store_plan(void) {
    if (!saver.pid)
        identify();
    int rank = TALP_LOAD(talp_world.rank);
    int size = TALP_LOAD(talp_world.size);
    saver.rank = rank > 0 ? rank : 0;
    saver.world_size = rank < 0 ? 0 : size > rank ? size : rank + 1;
    saver.interval_ns = talp_settings.snapshot_s * 1e9;

    place planned = {"", ""};
    name_folder(planned.folder);
    snprintf(planned.name, sizeof planned.name, "%s%srank%d-%s-%" PRId64 "-%" PRId64 "%s",
             saver.job, *saver.job ? "-" : "", saver.rank, saver.host, saver.pid, saver.start_ticks,
             TALP_SAVED_EXTENSION);
    for (char *slash; (slash = strchr(planned.name, '/'));)
        *slash = '_';
    if (strcmp(planned.folder, own.folder) != 0 || strcmp(planned.name, own.name) != 0)
        talp_store_remove();
    own = planned;
    snprintf(temporary, sizeof temporary, ".%s.tmp", own.name);
}

const char *talp_store_folder(void) {
    return own.folder;
}

talp_saver talp_store_identity(void) {
    talp_saver identity = {
        .pid = saver.pid, .start_ticks = saver.start_ticks, .start = saver.start};
    memcpy(identity.host, saver.host, sizeof saver.host);
    memcpy(identity.job, saver.job, sizeof saver.job);
    return identity;
}

const talp_saver *talp_store_saver(void) {
    return &saver;
}

/* A link in the folder's place is followed only if it is the user's own. */
static int open_folder(void) {
    struct stat status;
    bool is_own_link =
        lstat(own.folder, &status) == 0 && S_ISLNK(status.st_mode) && status.st_uid == geteuid();
    return open(own.folder, O_PATH | O_DIRECTORY | O_CLOEXEC | (is_own_link ? 0 : O_NOFOLLOW));
}

static int make_folder(void) {
    int folder = open_folder();
    if (folder >= 0 || errno != ENOENT)
        return folder;
    bool made = talp_make_parents(own.folder) && (mkdir(own.folder, 0777) == 0 || errno == EEXIST);
    return made ? open_folder() : -1;
}

/* O_EXCL refuses whatever was planted under the name. */
static int create_in(int folder, const char *name) {
    return openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static bool flush_pending(void) {
    size_t size = pending.used;
    pending.used = 0;
    return talp_write_all(pending.file, pending.bytes, size);
}

static bool gather(void *error, const void *bytes, size_t size) {
    if (size > sizeof pending.bytes - pending.used && !flush_pending()) {
        *(int *)error = errno;
        return false;
    }
    memcpy(pending.bytes + pending.used, bytes, size);
    pending.used += size;
    return true;
}

void talp_store_note_finalize(void) {
    atomic_compare_exchange_strong(&finalize_began_ns, &(int64_t){0}, talp_monotonic_ns());
}

/* The monitor's clock stands still in this call, in which a rank may wait for long. */
static void add_finalize_call(talp_encoder *encoder, talp_row *row) {
    int64_t began = finalize_began_ns;
    talp_row_clear(row);
    row->number = saver.rank;
    row->texts[0] = "MPI_Finalize";
    row->value[TALP_F_OPEN_TIME] = (double)(talp_monotonic_ns() - began);
    if (began)
        talp_encoder_row(encoder, TALP_T_OPEN_CALLS, row);
}

static talp_table_set tables_to_save(void) {
    /* The call that it ends in is no news. */
    const talp_table_set at_end = TALP_ALL_TABLES & ~TALP_TABLE_BIT(TALP_T_OPEN_CALLS);
    /* No signal handler saves for this reason, and every output may yet be written from it. */
    if (saver.state == TALP_SAVED_UNMERGED)
        return at_end | talp_monitor_wanted_tables();
    return saver.state == TALP_SAVED_MPI_ABORT ? at_end : TALP_ALL_TABLES;
}

static int fill_and_close(int file) {
    static talp_encoder encoder;
    static talp_row row;
    int error = 0;
    pending.file = file;
    pending.used = 0;
    talp_encoder_begin(&encoder, gather, &error, tables_to_save(), saver.rank);
    talp_saver_row(&saver, &row);
    talp_encoder_row(&encoder, TALP_T_SAVED, &row);
    add_finalize_call(&encoder, &row);
    talp_capture_all(&encoder, NULL);
    if (talp_encoder_end(&encoder) && !flush_pending())
        error = errno;
    /* A snapshot must outlast its node. Other saves race against SIGKILL, which spares the cache.
     */
    if (!error && saver.state == TALP_SAVED_SNAPSHOT && fdatasync(file) != 0 && errno != EINVAL)
        error = errno;
    if (close(file) != 0 && errno != EINTR && !error)
        error = errno;
    return error;
}

static int write_in(int folder) {
    int file = create_in(folder, temporary);
    if (file < 0 && errno == EEXIST && unlinkat(folder, temporary, 0) == 0)
        file = create_in(folder, temporary);
    if (file < 0)
        return errno;
    int error = fill_and_close(file);
    if (!error && renameat(folder, temporary, folder, own.name) != 0)
        error = errno;
    if (error)
        unlinkat(folder, temporary, 0);
    return error;
}

int talp_store_write(talp_saved_state state) {
    saver.state = state;
    saver.end = talp_saver_now();
    /* A job that ends cleanly may remove the folder while it is empty. */
    int error = ENOENT;
    for (int tries = 0; error == ENOENT && tries < MAX_TRIES; tries++) {
        int folder = make_folder();
        error = folder < 0 ? errno : write_in(folder);
        if (folder >= 0)
            close(folder);
    }
    has_file |= !error;
    if (!has_file)
        rmdir(own.folder);
    return error;
}

static bool claim_in(int folder) {
    struct stat status;
    /* One from before this process began is an earlier run's. */
    if (fstatat(folder, notice, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        !talp_role_began_before(status.st_mtim))
        unlinkat(folder, notice, 0);
    int file = create_in(folder, notice);
    if (file < 0)
        return errno != EEXIST && saver.rank == 0;
    close(file);
    has_notice = true;
    return true;
}

bool talp_store_claim_notice(void) {
    if (saver.world_size <= 1 && !*saver.job)
        return true;
    int folder = open_folder();
    if (folder < 0)
        return false;
    bool claimed = claim_in(folder);
    close(folder);
    return claimed;
}

void talp_store_remove(void) {
    int folder = has_file ? open_folder() : -1;
    if (folder >= 0) {
        unlinkat(folder, own.name, 0);
        if (has_notice || saver.state == TALP_SAVED_UNMERGED)
            unlinkat(folder, notice, 0);
        close(folder);
        rmdir(own.folder);
    }
    has_file = has_notice = false;
}
