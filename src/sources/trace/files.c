#include "src/sources/trace/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "metrics/cpuset.h"
#include "output/descriptor.h"
#include "output/file.h"
#include "output/path.h"
#include "output/trace_format.h"
#include "saved/merge.h"
#include "src/base/launcher.h"
#include "src/base/own_descriptor.h"
#include "src/core/capture.h"
#include "src/core/settings.h"
#include "src/process/identity.h"
#include "src/process/output_name.h"
#include "src/process/role.h"

enum { ROOM_FOR_NAME = 32 };

static char folder[PATH_MAX];
static bool is_too_long;
static int own_rank; /* -1 without MPI */
static int world_size;
static double begun;
static talp_own_descriptor records = {.number = -1};
static bool was_created;

/* Good until the next call. Static, since a signal may find a thread with little stack. */
static const char *path_of(int rank, const char *extension) {
    static char path[PATH_MAX + ROOM_FOR_NAME];
    char *end = stpcpy(stpcpy(path, folder), rank < 0 ? "/process" : "/rank-");
    stpcpy(rank < 0 ? end : talp_cpuset_put_number(end, rank), extension);
    return path;
}

static bool remove_files_of(int rank) {
    unlink(path_of(rank, TALP_SAVED_EXTENSION));
    return unlink(path_of(rank, TALP_TRACE_EXTENSION)) == 0;
}

void talp_trace_files_plan(void) {
    if (was_created)
        remove_files_of(own_rank);
    was_created = false;
    talp_own_descriptor_close(&records);
    own_rank = TALP_LOAD(talp_world.rank);
    world_size = own_rank < 0 ? 0 : TALP_LOAD(talp_world.size);
    begun = talp_saver_now();

    char job[PATH_MAX] = "";
    is_too_long = !talp_output_name_expand_for_job(job, talp_settings.trace_dir) ||
                  strlen(job) + sizeof(talp_name_suffix) + ROOM_FOR_NAME > sizeof folder;
    char *end = stpcpy(folder, is_too_long ? "the folder of --talp-trace" : job);
    while (end > folder + 1 && end[-1] == '/')
        end--;
    /* The usual suffix has the pid, but the ranks of a spawned job must share a folder. */
    talp_name_suffix suffix = talp_role_suffix(false);
    if (*suffix.text && own_rank >= 0)
        snprintf(suffix.text, sizeof suffix.text, "_spawned_%016" PRIx64, talp_launcher_job());
    stpcpy(end, suffix.text);
}

const char *talp_trace_folder(void) {
    return folder;
}

static talp_saver own_saver(void) {
    talp_saver saver = talp_identity;
    saver.rank = own_rank < 0 ? 0 : own_rank;
    saver.world_size = world_size;
    return saver;
}

/* O_EXCL refuses a link under the name, and leaves a file that is still being read whole. */
static int create(const char *extension) {
    return open(path_of(own_rank, extension), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
}

static bool write_header(void) {
    talp_saver saver = own_saver();
    talp_trace_header header = {.version = TALP_TRACE_VERSION,
                                .rank = saver.rank,
                                .world_size = saver.world_size,
                                .pid = saver.pid,
                                .start_ticks = saver.start_ticks,
                                .started = saver.start,
                                .begun = begun};
    memcpy(header.magic, TALP_TRACE_MAGIC, sizeof header.magic);
    memcpy(header.job, saver.job, sizeof saver.job);
    memcpy(header.host, saver.host, sizeof saver.host);
    header.checksum = talp_trace_header_checksum(&header);
    return talp_write_all(records.number, &header, sizeof header);
}

static bool open_records(void) {
    errno = ENAMETOOLONG;
    if (is_too_long || !talp_make_parents(path_of(own_rank, "")))
        return false;
    remove_files_of(own_rank);
    for (int stale = world_size; own_rank == 0 && remove_files_of(stale);)
        stale++;
    int file = talp_descriptor_move_up(create(TALP_TRACE_EXTENSION));
    was_created = talp_own_descriptor_keep(&records, file);
    return was_created && write_header();
}

int talp_trace_append(const void *bytes, size_t size) {
    if (records.number < 0 && !open_records())
        return errno;
    int file = talp_own_descriptor_get(&records);
    return file < 0 ? EBADF : talp_write_all(file, bytes, size) ? 0 : errno;
}

bool talp_trace_file_exists(void) {
    return was_created;
}

static bool write_to(void *file, const void *bytes, size_t size) {
    return talp_write_all(*(const int *)file, bytes, size);
}

static void save_figures(talp_saved_state state) {
    static talp_encoder encoder;
    static talp_row row;
    talp_saver saver = own_saver();
    saver.state = state;
    saver.end = talp_saver_now();
    unlink(path_of(own_rank, TALP_SAVED_EXTENSION));
    int file = create(TALP_SAVED_EXTENSION);
    if (file < 0)
        return;
    talp_encoder_begin(&encoder, write_to, &file, TALP_ALL_TABLES, saver.rank);
    talp_saver_row(&saver, &row);
    talp_encoder_row(&encoder, TALP_T_SAVED, &row);
    talp_capture_all(&encoder, NULL);
    bool is_whole = talp_encoder_end(&encoder);
    /* Without it, talp-report takes what figures it can from the records, and says so. */
    if (close(file) != 0 || !is_whole)
        unlink(path_of(own_rank, TALP_SAVED_EXTENSION));
}

void talp_trace_files_close(talp_saved_state state) {
    if (was_created)
        save_figures(state);
    talp_own_descriptor_close(&records);
}
