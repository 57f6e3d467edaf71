#include "src/report/command/load.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/path.h"
#include "saved/merge.h"
#include "src/report/read/gpu_file.h"
#include "src/report/read/merge.h"
#include "src/report/read/records.h"
#include "src/report/read/split.h"
#include "src/report/read/text.h"
#include "src/report/trace/answer.h"
#include "src/report/trace/figures.h"
#include "src/report/trace/folder.h"

typedef struct {
    talp_runs *runs;
    talp_load_purpose purpose;
    talp_string_pool seen; /* real paths */
    talp_problem *problem;
} loader;

static bool read_file(const char *path, talp_runs *runs, talp_problem *problem) {
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!file)
        return talp_fail_at(problem, path, 0, "%s", strerror(errno));
    talp_input input = talp_input_open(path, file, TALP_INPUT_PIECE_SIZE, problem);
    bool ok = talp_read_text(&input, runs);
    ok = talp_input_close(&input) && ok;
    if (file != stdin)
        fclose(file);
    return ok;
}

/* Whether the file has not been loaded yet. With `mark`, it counts as loaded from now on. */
static bool is_new(loader *state, const char *path, bool mark) {
    char *real = realpath(path, NULL);
    const char *name = real ? real : path;
    bool fresh =
        mark ? talp_remember(&state->seen, name) : !talp_string_pool_find(&state->seen, name);
    free(real);
    return fresh;
}

static bool has_pop_records(const talp_runs *runs) {
    return runs->count && (runs->items->records & TALP_RECORDS_POP);
}

static bool is_regular_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Reads the other files of a split set into `files`, by table. A name like 1-node.csv may be
 * chance, so only the pop file is taken to have pop records. */
static bool read_siblings(loader *state, const char *path, talp_runs *files) {
    bool ok = true;
    for (talp_table_id table = 0; ok && table < TALP_TABLE_COUNT; table++) {
        char *sibling = talp_split_sibling(path, table);
        if (table != TALP_T_GPU && is_regular_file(sibling) && is_new(state, sibling, false)) {
            ok = read_file(sibling, &files[table], state->problem);
            if (table != TALP_T_REGIONS && has_pop_records(&files[table]))
                talp_runs_free(&files[table]);
            else
                is_new(state, sibling, true);
        }
        free(sibling);
    }
    return ok;
}

/* A file of that name may also be a report of its own. */
static void add_gpu_figures(loader *state, talp_runs *runs, const char *path, bool is_split) {
    const char *extension = talp_path_extension(path);
    if (strcasecmp(extension, ".csv") != 0)
        return;
    char *beside = is_split ? talp_split_sibling(path, TALP_T_GPU)
                            : talp_printed("%.*s" TALP_GPU_FILE_SUFFIX "%s",
                                           (int)(extension - path), path, extension);
    talp_runs figures = {0};
    talp_problem problem;
    if (is_regular_file(beside) && !read_file(beside, &figures, &problem)) {
        if (is_new(state, beside, false))
            talp_complainf("skipped %s", problem.text);
    } else if (talp_is_gpu_file(&figures) && !talp_gpu_file_join(runs, &figures)) {
        talp_complainf("some rows of %s are left out: their regions and elapsed times match no "
                       "single run of %s",
                       beside, path);
    }
    talp_runs_free(&figures);
    free(beside);
}

static bool load_file(loader *state, const char *path);

/* The GPU's file stands for the runs that it adds to. */
static bool load_runs_beside(loader *state, const char *path) {
    static const char *const suffixes[] = {"", "-pop", "-process"};
    const char *extension = talp_path_extension(path);
    int base = (int)(extension - path) - (int)strlen(TALP_GPU_FILE_SUFFIX);
    bool named =
        base >= 0 && strncmp(path + base, TALP_GPU_FILE_SUFFIX, strlen(TALP_GPU_FILE_SUFFIX)) == 0;
    bool found = false;
    bool ok = true;
    for (size_t at = 0; named && ok && at < sizeof suffixes / sizeof *suffixes; at++) {
        char *beside = talp_printed("%.*s%s%s", base, path, suffixes[at], extension);
        if (is_regular_file(beside)) {
            found = true;
            ok = load_file(state, beside);
        }
        free(beside);
    }
    return ok && (found || talp_fail_at(state->problem, path, 0,
                                        "it holds only GPU figures; keep it as NAME-gpu.csv, "
                                        "beside NAME.csv or NAME-pop.csv"));
}

static bool load_file(loader *state, const char *path) {
    if (!is_new(state, path, true))
        return true;
    talp_runs files[TALP_TABLE_COUNT] = {0};
    int table = talp_split_table(path);
    talp_runs *found = &files[table < 0 ? TALP_T_REGIONS : table];
    bool ok = read_file(path, found, state->problem);
    if (ok && talp_is_gpu_file(found)) {
        talp_runs_free(found);
        return load_runs_beside(state, path);
    }
    bool is_split = table >= 0 && (table == TALP_T_REGIONS || !has_pop_records(found));
    if (ok && is_split) {
        ok = read_siblings(state, path, files);
        found = talp_split_join(files);
    }
    if (ok)
        add_gpu_figures(state, found, path, is_split);
    ok = ok && talp_keep_runs(found, path, state->runs, state->problem);
    for (table = 0; table < TALP_TABLE_COUNT; table++)
        talp_runs_free(&files[table]);
    return ok;
}

static bool load_saved(loader *state, const char *path) {
    if (!is_new(state, path, true))
        return true;
    talp_profile *merged =
        talp_saved_merge(path, TALP_ALL_TABLES, talp_replay_windows, talp_complainf);
    if (!merged)
        return talp_fail_at(state->problem, path, 0, "no saved run can be read from it");
    talp_runs_take_saved(state->runs, merged, path);
    return true;
}

static bool is_saved_name(const char *name) {
    const char *extension = strrchr(name, '.');
    return extension && strcmp(extension, ".partial") == 0;
}

static int is_report_name(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension &&
           (strcasecmp(extension, ".json") == 0 || strcasecmp(extension, ".csv") == 0 ||
            is_saved_name(extension));
}

static bool load_entry(loader *state, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return talp_fail_at(state->problem, path, 0, "%s", strerror(errno));
    if (!is_saved_name(path))
        return S_ISREG(status.st_mode)
                   ? load_file(state, path)
                   : talp_fail_at(state->problem, path, 0, "it is not a regular file");
    size_t count = state->runs->count;
    if (!talp_saved_is_at(path))
        return true;
    if (!load_saved(state, path))
        return false;
    if (state->purpose != TALP_LOAD_TO_SHOW && state->runs->count > count &&
        talp_run_is_incomplete(&state->runs->items[count])) {
        talp_runs_drop_last(state->runs);
        talp_complainf("skipped %s: the run is incomplete", path);
    }
    return true;
}

static bool load_directory(loader *state, const char *path) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_report_name, versionsort);
    if (count < 0)
        return talp_fail_at(state->problem, path, 0, "%s", strerror(errno));
    bool ok = true;
    for (int at = 0; at < count; at++) {
        char *file = talp_printed("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                                  entries[at]->d_name);
        size_t before = state->runs->count;
        if (ok && !load_entry(state, file)) {
            while (state->runs->count > before)
                talp_runs_drop_last(state->runs);
            ok = state->purpose != TALP_LOAD_TO_GATE;
            if (ok)
                talp_complainf("skipped %s", state->problem->text);
        }
        free(file);
        free(entries[at]);
    }
    free(entries);
    return ok && (count > 0 ||
                  talp_fail_at(state->problem, path, 0, "the directory has no .json or .csv file"));
}

/* A job that did not finish leaves a folder in place of its report. */
static bool fail_to_find(talp_problem *problem, const char *path) {
    const char *cause = strerror(errno);
    char *folder = talp_printed("%s.partial", path);
    if (talp_saved_is_at(folder))
        talp_fail_at(problem, path, 0, "%s; an unfinished run saved its figures in %s", cause,
                     folder);
    else
        talp_fail_at(problem, path, 0, "%s", cause);
    free(folder);
    return false;
}

bool talp_load(char *const *paths, size_t count, talp_load_purpose purpose, talp_runs *runs,
               talp_problem *problem) {
    loader state = {.runs = runs, .purpose = purpose, .problem = problem};
    bool ok = true;
    for (size_t at = 0; ok && at < count; at++) {
        struct stat status;
        if (strcmp(paths[at], "-") == 0)
            ok = load_file(&state, paths[at]);
        else if (stat(paths[at], &status) != 0)
            ok = fail_to_find(problem, paths[at]);
        else if (talp_trace_is_at(paths[at]))
            ok = !is_new(&state, paths[at], true) || talp_trace_load(paths[at], runs, problem);
        else if (talp_saved_is_at(paths[at]))
            ok = load_saved(&state, paths[at]);
        else
            ok = S_ISDIR(status.st_mode) ? load_directory(&state, paths[at])
                                         : load_file(&state, paths[at]);
    }
    talp_string_pool_free(&state.seen);
    ok = ok && (runs->count || talp_fail_at(problem, paths[0], 0, "no run in it can be used"));
    if (ok)
        talp_merge_partial_runs(runs);
    return ok;
}
