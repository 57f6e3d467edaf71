#include "src/report/command/caliper.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "output/file.h"
#include "output/summary_saved.h"
#include "saved/merge.h"
#include "src/api/caliper/parse.h"
#include "src/api/caliper/plan.h"
#include "src/report/support.h"

static const char help[] =
    "Usage: talp-report caliper CONFIGS DIR\n\n"
    "Writes Caliper's profiles of regions for a job that had CALI_CONFIG and did not\n"
    "finish. CONFIGS is a config string, such as runtime-report or spot(output=a.cali).\n"
    "DIR is the folder of saved files, such as talp.partial. Tables go to standard\n"
    "output, and files get the names that they would get from the job.\n\n"
    "  -h, --help  show this help\n\n"
    "Exit status: 0, 2 for bad input. See 'man talp-report'.";

typedef struct {
    talp_cali_request request;
    talp_profile *profile;
    talp_cali_run run;
    talp_cali_writer writer;
    char *states; /* as in "SIGSEGV: 1; SIGTERM: 0,2-3"; NULL if the run finished */
    talp_problem problem;
} job;

static char *states_of(const talp_profile *profile) {
    char *text = NULL;
    TALP_EACH_RAW_ROW(row, profile, TALP_T_STATES) {
        char *longer = talp_printed("%s%s%s: %s", text ? text : "", text ? "; " : "", row.texts[0],
                                    row.texts[1]);
        free(text);
        text = longer;
    }
    return text;
}

static void tell_of_gaps(const job *work) {
    if (work->states)
        talp_complainf("the run is incomplete; its ranks by state are %s", work->states);
    double covered = talp_cali_view_processes(work->profile, (talp_cali_view){0});
    if (covered < work->run.size)
        talp_complainf("the profiles cover %.0f of %d ranks", covered, work->run.size);
    TALP_EACH_RAW_ROW(row, work->profile, TALP_T_WARNINGS)
        talp_complain(row.texts[0]);
}

static bool load(job *work, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return talp_fail_at(&work->problem, path, 0, "%s", strerror(errno));
    work->profile = talp_saved_merge(path, TALP_WIRE_TABLES, NULL, talp_complainf);
    if (!work->profile)
        return talp_fail_at(&work->problem, path, 0, "no saved run can be read from it");
    if (!talp_cali_view_processes(work->profile, (talp_cali_view){0}))
        return talp_fail_at(&work->problem, path, 0,
                            "the job had no profile of regions in CALI_CONFIG; 'talp-report DIR' "
                            "shows what it saved");
    talp_row first = talp_profile_at(work->profile, TALP_T_SAVED, 0);
    int size = (int)first.value[TALP_F_WORLD_SIZE];
    double start = first.value[TALP_F_START_TIME];
    work->run = (talp_cali_run){.rank = size ? 0 : -1, .size = size, .merged = size > 0};
    work->writer = (talp_cali_writer){
        .directory = "",
        .pid = (pid_t)first.value[TALP_F_PID],
        .start_time = {.tv_sec = (time_t)start, .tv_nsec = (long)((start - floor(start)) * 1e9)}};
    work->states = talp_saved_is_unfinished(work->profile) ? states_of(work->profile) : NULL;
    tell_of_gaps(work);
    return true;
}

/* A config's own figures take memory to make, which a signal handler cannot have. So only those
 * that all configs share are saved. Returns the config that shows them. */
static talp_cali_config_id reduce_to_shared(talp_cali_config_id config,
                                            talp_cali_settings *settings) {
    const char *name = talp_cali_configs[config].names[0];
    settings->on &= ~(TALP_CALI_BITS(TALP_CALI_SQUARE, TALP_CALI_METRIC_COUNT - 1) |
                      TALP_CALI_BITS(TALP_CALI_LOOP_SUMMARY, TALP_CALI_TIME_SERIES));
    if (config != TALP_CALI_MPI_REPORT && config != TALP_CALI_LOOP_REPORT &&
        config != TALP_CALI_OPENMP_REPORT) {
        talp_complainf("%s is without its filters, statistics and time series, which are not saved",
                       name);
        return config;
    }
    talp_complainf("the figures of %s are not saved; runtime-report takes its place", name);
    settings->on |= TALP_CALI_BIT(TALP_CALI_INCLUSIVE);
    return TALP_CALI_RUNTIME_REPORT;
}

static int write_regions(FILE *out, const void *report) {
    return talp_cali_write_regions(out, report) ? 0 : ENOMEM;
}

static bool write_report(job *work, const talp_cali_settings *settings,
                         const talp_cali_plan *plan) {
    talp_cali_name name;
    if (!talp_cali_name_of(&name, settings, plan->naming, &work->writer))
        return talp_fail(&work->problem, "cannot name the output: %s", strerror(errno));
    int error = talp_cali_write_file(name.path, name.is_stream, settings, plan->report.globals,
                                     write_regions, &plan->report);
    if (!error && !name.is_stream)
        talp_complainf("wrote %s", name.path);
    return !error || talp_fail_at(&work->problem, name.path, 0, "%s", talp_file_cause(error));
}

static bool write_config(job *work, int index) {
    talp_cali_config_id config = work->request.configs[index];
    talp_cali_settings settings = talp_cali_request_settings(&work->request, index);
    talp_cali_view view = talp_cali_view_of(&work->request, index, &settings);
    if (*view.tag)
        config = reduce_to_shared(config, &settings);
    *view.tag = '\0';

    talp_cali_globals globals =
        talp_cali_globals_of(&work->request, index, work->run, work->writer.start_time);
    if (work->states)
        talp_cali_globals_add(&globals,
                              (talp_cali_global){"talp.incomplete", work->states, "string"});
    talp_cali_globals_add_all(&globals, work->profile);
    talp_cali_outline outline;
    if (!talp_cali_outline_open(&outline, work->profile, view))
        talp_out_of_memory();

    talp_cali_plan plan = talp_cali_plan_of(config, &settings, work->run);
    plan.report.outline = &outline;
    plan.report.globals = work->writer.globals = &globals;
    work->writer.seed = (uint64_t)index;
    bool is_table = plan.report.format == TALP_CALI_TABLE;
    if (is_table)
        plan.naming.usual = "stdout";
    bool ok = true;
    if (is_table && outline.count <= 1)
        talp_complain("there is no table to show: no region was entered");
    else
        ok = write_report(work, &settings, &plan);
    work->writer.globals = NULL;
    talp_cali_outline_close(&outline);
    talp_cali_globals_free(&globals);
    return ok;
}

static bool shows_regions(talp_cali_config_id config) {
    return config != TALP_CALI_SAMPLE_PROFILE && config != TALP_CALI_SAMPLE_REPORT &&
           config != TALP_CALI_EVENT_TRACE && config != TALP_CALI_NVTX;
}

static bool write_all(job *work, const char *configs, const char *path) {
    talp_cali_request *request = &work->request;
    if (!talp_cali_parse(request, configs, false))
        return talp_fail(&work->problem, "%s", request->error);
    talp_cali_request_omissions(request, talp_complain);
    int count = 0;
    for (int index = 0; index < request->config_count; index++)
        if (shows_regions(request->configs[index]))
            count++;
        else
            talp_complainf("%s cannot be made from saved files",
                           talp_cali_configs[request->configs[index]].names[0]);
    if (!count)
        return talp_fail(&work->problem, "name a profile of regions, such as runtime-report");
    bool ok = load(work, path);
    for (int index = 0; ok && index < request->config_count; index++)
        ok = !shows_regions(request->configs[index]) || write_config(work, index);
    return ok;
}

int talp_caliper_main(int argc, char **argv) {
    for (int at = 1; at < argc; at++) {
        if (strcmp(argv[at], "-h") == 0 || strcmp(argv[at], "--help") == 0) {
            puts(help);
            return TALP_EXIT_OK;
        }
    }
    job work = {0};
    bool ok = argc == 3 ? write_all(&work, argv[1], argv[2])
                        : talp_fail(&work.problem, "caliper takes a config string and a folder of "
                                                   "saved files; try --help");
    if (!ok)
        talp_complain(work.problem.text);
    free(work.states);
    talp_profile_free(work.profile);
    talp_cali_request_free(&work.request);
    return ok ? TALP_EXIT_OK : TALP_EXIT_BAD_INPUT;
}
