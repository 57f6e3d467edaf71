#include "src/publish.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "output/number.h"
#include "output/path.h"
#include "output/save.h"
#include "output/summary.h"
#include "output/writers.h"
#include "src/log.h"
#include "src/settings.h"

typedef struct {
    char text[HOST_NAME_MAX + 1];
} host_name;

static host_name this_host(void) {
    host_name host = {""};
    gethostname(host.text, sizeof host.text - 1);
    return host;
}

static const char *job_id(void) {
    static const char *const variables[] = {"SLURM_JOB_ID", "SLURM_JOBID", "FLUX_JOB_ID",
                                            "PBS_JOBID",    "LSB_JOBID",   "JOB_ID"};
    for (size_t at = 0; at < sizeof variables / sizeof *variables; at++) {
        const char *id = getenv(variables[at]);
        if (id && *id)
            return id;
    }
    return "0";
}

static bool expand(char path[PATH_MAX], const char *pattern, const char *host, const char *pid) {
    return talp_path_expand(path, talp_start_directory, pattern,
                            &(talp_path_values){host, pid, job_id()});
}

bool talp_publish_job_path(char path[PATH_MAX]) {
    return talp_settings.output_file && expand(path, talp_settings.output_file, "", "");
}

static bool own_path(char path[PATH_MAX], const char *host) {
    talp_number pid = talp_format_integer(getpid());
    if (!expand(path, talp_settings.output_file, host, pid.text))
        return false;
    /* All processes can share a pipe or a device, and /dev/stdout has no place for siblings. */
    struct stat status;
    if (!talp_settings.partial_output || strncmp(path, "/dev/std", strlen("/dev/std")) == 0 ||
        (stat(path, &status) == 0 && !S_ISREG(status.st_mode)))
        return true;
    char pattern[PATH_MAX];
    return talp_path_with_suffix(pattern, talp_settings.output_file, "_%h_%p.partial") &&
           expand(path, pattern, host, pid.text);
}

/* Text for stderr, gathered so that it leaves in one write and launchers do not mix other ranks'
 * lines into it. Without memory it goes out piece by piece. */
typedef struct {
    FILE *out;
    char *text;
    size_t size;
} message;

static void message_begin(message *gathered) {
    *gathered = (message){0};
    gathered->out = open_memstream(&gathered->text, &gathered->size);
    if (!gathered->out)
        gathered->out = stderr;
}

static void message_send(message *gathered) {
    if (gathered->out == stderr)
        return;
    bool cut = ferror(gathered->out);
    fclose(gathered->out);
    if (gathered->text)
        talp_write_all(STDERR_FILENO, gathered->text, gathered->size);
    if (cut || !gathered->text)
        talp_warn("cannot print the whole report: out of memory");
    free(gathered->text);
}

/* The summary, then the text file's blocks for the given record types. */
static void print_report(talp_report report, unsigned records) {
    message gathered;
    message_begin(&gathered);
    talp_page page = talp_page_for(gathered.out, STDERR_FILENO);
    /* The empty line parts it from the application's output. */
    page.started = true;
    talp_summary_write(&page, &report);
    report.records = records;
    if (records) {
        talp_page_section(&page);
        if (!talp_write_text_records(gathered.out, &report))
            fputs("Records are missing here for lack of memory.\n", gathered.out);
    }
    message_send(&gathered);
}

static void print_warnings(const talp_report *report) {
    for (size_t index = 0; index < talp_profile_count(report->profile, TALP_T_WARNINGS); index++) {
        talp_row warning;
        talp_profile_get(report->profile, TALP_T_WARNINGS, index, &warning);
        talp_warn("%s", warning.texts[0]);
    }
}

static void write_file(const talp_report *report, const char *host) {
    char path[PATH_MAX];
    bool named = own_path(path, host);
    if (!named)
        talp_warn("cannot write the output file: %s", strerror(errno));
    bool saved = named && talp_report_save(report, path, talp_warn);
    if (!saved || talp_settings.print_summary)
        print_report(*report, 0);
}

void talp_publish(const talp_profile *profile) {
    int application_errno = errno;
    char timestamp[32] = "";
    struct tm local;
    if (localtime_r(&(time_t){time(NULL)}, &local))
        strftime(timestamp, sizeof timestamp, "%Y-%m-%dT%H:%M:%S", &local);
    talp_report report = {.profile = profile,
                          .records = talp_settings.records,
                          .hide_global = !talp_options_select(&talp_settings, TALP_GLOBAL_NAME),
                          .timestamp = timestamp,
                          .pid = getpid()};
    talp_row run;
    talp_report_run(&report, &run);
    host_name host = this_host();
    if (talp_settings.partial_output || run.value[TALP_F_RANKS] == 0)
        report.hostname = host.text;

    print_warnings(&report);
    if (report.records && talp_settings.output_file)
        write_file(&report, host.text);
    else if (report.records || talp_settings.print_summary)
        print_report(report, report.records & ~(unsigned)TALP_RECORDS_POP);
    errno = application_errno;
}

void talp_publish_region(const talp_profile *profile, const char *name) {
    talp_row region;
    if (!talp_profile_lookup(profile, TALP_T_REGIONS, 0, name, &region))
        return;
    int application_errno = errno;
    host_name host = this_host();
    talp_row process;
    talp_row_clear(&process);
    process.texts[0] = host.text;
    process.value[TALP_F_PID] = getpid();
    /* The slowest of one rank is this one. */
    double rank = region.value[TALP_F_SLOWEST_RANK];
    region.number = rank >= 0 ? (int64_t)rank : -1;

    message gathered;
    message_begin(&gathered);
    talp_write_text_process(gathered.out, &region, &process);
    message_send(&gathered);
    errno = application_errno;
}
