#include "src/report/jobs/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output/number.h"
#include "output/site.h"
#include "saved/merge.h"
#include "src/report/read/text.h"
#include "src/report/trace/answer.h"

enum {
    LARGEST_RECORD = 2 << 20,
    LARGEST_SAVED_IN_SPOOL = 32 << 20,
    LARGEST_REPORT = 1 << 30,
    MOST_SAVED_FILES = 1 << 20,
    MOST_SAVED_RUNS = 1000, /* of several ranks: each takes a pass over the folder's list */
};

bool talp_is_day_folder(const char *name) {
    return strcmp(name, TALP_SITE_UNDATED) == 0 ||
           fnmatch("[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]", name, 0) == 0;
}

bool talp_is_in_spool(bool folder_is_shared, bool folder_is_day, uid_t owner) {
    return folder_is_shared + folder_is_day + (owner != geteuid()) >= 2;
}

bool talp_has_suffix(const char *name, const char *suffix) {
    size_t length = strlen(name);
    return length > strlen(suffix) && strcasecmp(name + length - strlen(suffix), suffix) == 0;
}

int talp_open_folder(int folder, const char *name) {
    return openat(folder, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

static bool is_plain(const talp_job_file *file, off_t largest, talp_problem *problem) {
    const struct stat *status = &file->status;
    const char *fault = S_ISLNK(status->st_mode)    ? "it is a symbolic link"
                        : !S_ISREG(status->st_mode) ? "it is not a regular file"
                        : status->st_nlink > 1      ? "it has another hard link"
                                                    : NULL;
    if (fault)
        return talp_fail_at(problem, file->path, 0, "%s", fault);
    return status->st_size <= largest ||
           talp_fail_at(problem, file->path, 0, "it is larger than %s",
                        talp_format_bytes((double)largest).text);
}

/* It is checked before, since opening a device may act on it, and again in case it was replaced. */
static int open_plain(talp_job_file *file, off_t largest, talp_problem *problem) {
    if (!is_plain(file, largest, problem))
        return -1;
    int descriptor =
        openat(file->folder, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &file->status) != 0)
        talp_fail_at(problem, file->path, 0, "%s", strerror(errno));
    else if (is_plain(file, largest, problem))
        return descriptor;
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

static int open_report(talp_job_file *file, talp_problem *problem) {
    return open_plain(file, file->is_in_spool ? LARGEST_RECORD : LARGEST_REPORT, problem);
}

char *talp_job_file_text(talp_job_file *file, size_t limit, talp_input *input,
                         talp_problem *problem) {
    enum { PIECE = 1 << 20 };
    int descriptor = open_report(file, problem);
    if (descriptor < 0)
        return NULL;
    size_t wanted = (size_t)file->status.st_size < limit ? (size_t)file->status.st_size : limit;
    char *text = talp_allocated(malloc(wanted + 1));
    size_t size = 0;
    const char *fault = NULL;
    for (ssize_t got = 1; !fault && got > 0 && size < wanted; size += (size_t)got) {
        got = read(descriptor, text + size, wanted - size < PIECE ? wanted - size : PIECE);
        if (got < 0)
            fault = strerror(errno);
        else if (memchr(text + size, '\0', (size_t)got))
            fault = "a NUL byte: the file is binary, damaged or UTF-16";
    }
    close(descriptor);
    if (fault) {
        talp_fail_at(problem, file->path, 0, "%s", fault);
        free(text);
        return NULL;
    }
    text[size] = '\0';
    *input = (talp_input){.path = file->path, .text = text, .size = size, .problem = problem};
    return text;
}

char talp_job_file_last(talp_job_file *file) {
    talp_problem ignored;
    int descriptor = open_report(file, &ignored);
    if (descriptor < 0)
        return 0;
    char tail[16];
    off_t start = file->status.st_size - (off_t)sizeof tail;
    ssize_t size = pread(descriptor, tail, sizeof tail, start > 0 ? start : 0);
    close(descriptor);
    while (size > 0 && tail[size - 1] && strchr(" \t\r\n", tail[size - 1]))
        size--;
    if (size <= 0)
        return 0;
    return tail[size - 1];
}

static bool visit_all(talp_runs *runs, talp_run_visitor *visit, void *context,
                      talp_problem *problem) {
    bool ok = true;
    for (size_t at = 0; ok && at < runs->count; at++)
        ok = visit(context, &runs->items[at], problem);
    return ok;
}

typedef struct {
    const talp_job_file *owner; /* the folder */
    DIR *listing;
    bool in_full;
    talp_run_visitor *visit;
    void *context;
    talp_problem *problem;
    talp_problem fault; /* of the last file that could not be read */
} saved_folder;

static const char *read_saved(void *context, const char *name, talp_bytes *bytes) {
    saved_folder *saved = context;
    talp_job_file file = {.folder = dirfd(saved->listing), .name = name, .path = name};
    if (fstatat(file.folder, name, &file.status, AT_SYMLINK_NOFOLLOW) != 0) {
        talp_fail_at(&saved->fault, name, 0, "%s", strerror(errno));
        return saved->fault.text;
    }
    int descriptor = open_plain(
        &file, saved->owner->is_in_spool ? LARGEST_SAVED_IN_SPOOL : LARGEST_REPORT, &saved->fault);
    if (descriptor < 0)
        return saved->fault.text;
    bool ok = file.status.st_uid == saved->owner->status.st_uid ||
              talp_fail_at(&saved->fault, name, 0, "it has another owner than its folder");
    for (ssize_t got = 1; ok && got > 0 && (off_t)bytes->size < file.status.st_size;) {
        char block[1 << 16];
        got = read(descriptor, block, sizeof block);
        if (got < 0)
            ok = talp_fail_at(&saved->fault, name, 0, "%s", strerror(errno));
        else if (got > 0 && !talp_bytes_append(bytes, block, (size_t)got))
            talp_out_of_memory();
    }
    close(descriptor);
    return ok && bytes->size ? NULL : ok ? "the file is empty" : saved->fault.text;
}

static int by_start(const void *left, const void *right) {
    const talp_saved_file *a = left;
    const talp_saved_file *b = right;
    int order = (a->saver.start > b->saver.start) - (a->saver.start < b->saver.start);
    return order ? order : strcmp(a->path, b->path);
}

/* The runs of the other files are visited even if one cannot be read, which is then the problem. */
static bool list_saved(saved_folder *saved, talp_saved_list *list) {
    const char *path = saved->owner->path;
    talp_bytes bytes = {0};
    bool ok = true;
    for (const struct dirent *entry; (entry = readdir(saved->listing));) {
        if (entry->d_name[0] == '.' || !talp_has_suffix(entry->d_name, TALP_SAVED_EXTENSION))
            continue;
        if (list->count == MOST_SAVED_FILES) {
            ok = talp_fail_at(saved->problem, path, 0, "it holds too many files");
            break;
        }
        talp_saved_file file = {0};
        const char *fault = talp_saved_list_fetch(list, entry->d_name, &bytes, &file.saver);
        if (fault && fault != saved->fault.text)
            talp_fail_at(&saved->fault, entry->d_name, 0, "%s", fault);
        if (fault) {
            ok = talp_fail(saved->problem, "%.480s/%.500s", path, saved->fault.text);
            continue;
        }
        file.path = talp_printed("%s", entry->d_name);
        list->files = talp_array_grow(list->files, list->count, sizeof *list->files);
        list->files[list->count++] = file;
    }
    free(bytes.data);
    if (list->count)
        qsort(list->files, list->count, sizeof *list->files, by_start);
    return ok;
}

/* A running job replaces and removes its files at any time. */
static void ignore(const char *format, ...) {
    (void)format;
}

/* Visits the run of the first of these files, and takes the paths of its files away. */
static bool visit_saved_run(saved_folder *saved, talp_saved_file *files, size_t count) {
    const talp_table_set for_row =
        TALP_TABLE_BIT(TALP_T_RUN) | TALP_TABLE_BIT(TALP_T_JOB) | TALP_TABLE_BIT(TALP_T_REGIONS) |
        TALP_TABLE_BIT(TALP_T_UNMEASURED) | TALP_TABLE_BIT(TALP_T_PROCESSES);
    talp_saved_list run = {.files = talp_array(count, sizeof *files),
                           .reader = read_saved,
                           .reader_context = saved,
                           .has_ended = saved->owner->has_ended};
    for (size_t at = 0; at < count; at++) {
        if (!files[at].path)
            continue;
        run.files[run.count] = files[at];
        run.files[run.count++].path = talp_printed("%s", files[at].path);
    }
    talp_saved_keep_run(&run, files->saver);
    talp_string_pool taken = {0};
    for (size_t at = 0; at < run.count; at++)
        talp_remember(&taken, run.files[at].path);
    for (size_t at = 0; at < count; at++) {
        if (files[at].path && talp_string_pool_find(&taken, files[at].path)) {
            free(files[at].path);
            files[at].path = NULL;
        }
    }
    talp_string_pool_free(&taken);

    talp_runs runs = {0};
    talp_profile *merged =
        saved->in_full ? talp_saved_merge_run(&run, TALP_ALL_TABLES, talp_replay_windows, ignore)
                       : talp_saved_merge_run(&run, for_row, NULL, ignore);
    if (merged)
        talp_runs_take_saved(&runs, merged, saved->owner->path);
    bool ok = visit_all(&runs, saved->visit, saved->context, saved->problem);
    talp_runs_free(&runs);
    talp_saved_list_free(&run);
    return ok;
}

static bool each_saved_run(talp_job_file *file, saved_folder *saved) {
    int descriptor = talp_open_folder(file->folder, file->name);
    if (descriptor < 0 || fstat(descriptor, &file->status) != 0 ||
        !(saved->listing = fdopendir(descriptor))) {
        talp_fail_at(saved->problem, file->path, 0, "%s", strerror(errno));
        if (descriptor >= 0)
            close(descriptor);
        return false;
    }
    talp_saved_list list = {.reader = read_saved, .reader_context = saved};
    bool ok = list_saved(saved, &list);
    size_t passes = 0;
    for (size_t at = 0; at < list.count; at++) {
        bool has_ranks = list.files[at].saver.world_size > 1;
        if (list.files[at].path && has_ranks && ++passes > MOST_SAVED_RUNS)
            ok = talp_fail_at(saved->problem, file->path, 0, "it holds too many runs");
        else if (list.files[at].path)
            ok &= visit_saved_run(saved, &list.files[at], has_ranks ? list.count - at : 1);
    }
    talp_saved_list_free(&list);
    closedir(saved->listing);
    return ok;
}

bool talp_job_file_each_run(talp_job_file *file, bool in_full, talp_run_visitor *visit,
                            void *context, talp_problem *problem) {
    if (S_ISDIR(file->status.st_mode) && talp_has_suffix(file->name, TALP_SITE_PARTIAL))
        return each_saved_run(file, &(saved_folder){.owner = file,
                                                    .in_full = in_full,
                                                    .visit = visit,
                                                    .context = context,
                                                    .problem = problem});
    talp_input input;
    char *text = talp_job_file_text(file, SIZE_MAX, &input, problem);
    talp_runs runs = {0};
    bool ok = text &&
              (!file->is_in_spool || text[strspn(text, " \t\r\n")] != '[' ||
               talp_fail_at(problem, file->path, 0, "a record holds one run, not a list")) &&
              talp_load_text(&input, &runs) && visit_all(&runs, visit, context, problem);
    talp_runs_free(&runs);
    free(text);
    return ok;
}
