#include "src/process/output_name.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "metrics/hash.h"
#include "output/number.h"
#include "output/path.h"
#include "saved/file.h"
#include "saved/process.h"
#include "src/base/host.h"
#include "src/base/launcher.h"
#include "src/base/log.h"
#include "src/core/capture.h"
#include "src/core/settings.h"
#include "src/process/role.h"

static talp_destination own;

static const char *user_name(talp_account *room, talp_number *id) {
    const char *name = getenv("USER");
    const struct passwd *account = name && *name ? NULL : talp_own_account(room);
    *id = talp_format_integer(getuid());
    return name && *name ? name : account ? account->pw_name : id->text;
}

/* The user and the date are looked up only on demand, since that loads libraries and files. */
static bool expand(char path[PATH_MAX], const char *pattern, bool for_this_process) {
    const char *job = talp_launcher_batch_job() ? talp_launcher_batch_job() : "0";
    const char *step = talp_launcher_batch_step();
    char job_and_step[NAME_MAX];
    snprintf(job_and_step, sizeof job_and_step, "%s%s%s", job, *step ? "." : "", step);
    char date[32] = "";
    struct tm local;
    if (strstr(pattern, "%d") && localtime_r(&(time_t){(time_t)talp_role_start_time()}, &local))
        strftime(date, sizeof date, "%Y-%m-%d", &local);
    talp_account room;
    talp_number uid;
    talp_host_name host = talp_this_host();
    talp_number pid = talp_format_integer(getpid());
    talp_path_values values = {.host = for_this_process ? host.text : NULL,
                               .pid = for_this_process ? pid.text : NULL,
                               .job = job,
                               .step = job_and_step,
                               .user = strstr(pattern, "%u") ? user_name(&room, &uid) : NULL,
                               .program = program_invocation_short_name,
                               .date = date};
    return talp_path_expand(path, talp_start_directory, pattern, &values);
}

bool talp_output_name_expand_for_job(char path[PATH_MAX], const char *pattern) {
    return expand(path, pattern, false);
}

bool talp_output_name_of_job(char path[PATH_MAX]) {
    return talp_settings.output_file && expand(path, talp_settings.output_file, false) &&
           !talp_path_is_stream(path);
}

static bool name_file(char path[PATH_MAX]) {
    const char *typed = talp_settings.output_file;
    if (!expand(path, typed, true))
        return false;
    if (talp_path_is_stream(path) || (!talp_settings.partial_output && strstr(typed, "%p")))
        return true;
    char pattern[PATH_MAX];
    talp_name_suffix suffix = talp_settings.partial_output
                                  ? (talp_name_suffix){"_%h_%p.partial"}
                                  : talp_role_suffix(talp_is_appended_to(typed));
    return talp_path_with_suffix(pattern, typed, suffix.text) && expand(path, pattern, true);
}

/* Containers may have equal pids, host names and commands. */
static void make_run_tag(char tag[TALP_RUN_TAG_SIZE], const char *job) {
    struct stat pids = {0};
    stat("/proc/self/ns/pid", &pids);
    const char *restarts = getenv("SLURM_RESTART_COUNT");
    uint64_t run = talp_hash_word(talp_hash_text(talp_capture_command()), pids.st_ino);
    run = talp_hash_word(run, talp_hash_text(talp_launcher_batch_step()));
    run = talp_hash_word(run, talp_hash_text(restarts ? restarts : ""));
    snprintf(tag, TALP_RUN_TAG_SIZE, TALP_JOB_TAG_FORMAT "%08" PRIx32, talp_hash_text(job),
             (uint32_t)(run ^ run >> 32));
}

/* Outside a batch system, the programs of a script that talp-run started are one job. */
static const char *name_script(char name[static 64]) {
    int64_t pid = talp_role_pid_from_talp_run();
    talp_process_status status;
    if (pid <= 0 || pid == getpid() || !talp_process_read(pid, &status))
        return NULL;
    snprintf(name, 64, "%" PRId64 "-%" PRId64, pid, status.start_ticks);
    return name;
}

/* A script may run one program and exec the next, which is loaded later than the process began.
 * The kernel counts in ticks; we round up, so that a report written just before this process does
 * not count as concurrent. */
static double process_start(void) {
    talp_process_status status;
    struct timespec uptime;
    if (!talp_process_read(getpid(), &status) || clock_gettime(CLOCK_BOOTTIME, &uptime) != 0)
        return talp_role_start_time();
    double age = (double)uptime.tv_sec + (double)uptime.tv_nsec / 1e9 -
                 (double)(status.start_ticks + 1) / (double)sysconf(_SC_CLK_TCK);
    double start = talp_saver_now() - age;
    return start < talp_role_start_time() ? start : talp_role_start_time();
}

static void check_placeholders(const char *flag, const char *pattern) {
    const char *unknown = pattern ? talp_path_unknown_placeholder(pattern) : NULL;
    if (unknown)
        talp_warn_job("--%s: '%.2s' is kept as typed; the placeholders are %%h, %%p, %%j, %%J, "
                      "%%u, %%x, %%d and %%%%",
                      flag, unknown);
}

void talp_output_name_plan(void) {
    check_placeholders("talp-output-file", talp_settings.output_file);
    check_placeholders("talp-trace", talp_settings.trace_dir);
    talp_destination planned = {.start = process_start(), .pid = getpid()};
    if (talp_settings.output_file && !name_file(planned.path)) {
        planned.error = errno;
        planned.path[0] = '\0';
    }
    char script[64];
    const char *job = talp_launcher_batch_job() ? talp_launcher_batch_job() : name_script(script);
    if (job)
        make_run_tag(planned.run_tag, job);
    own = planned;
}

const talp_destination *talp_output_name_of_process(void) {
    return &own;
}
