#include "src/publish.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "output/descriptor.h"
#include "output/save.h"
#include "output/spool_file.h"
#include "output/summary.h"
#include "output/writers.h"
#include "src/log.h"
#include "src/output_name.h"
#include "src/settings.h"

/* Text for stderr, gathered so that it leaves in one write and launchers do not mix other ranks'
 * lines into it. Past a size, or without memory, it goes out piece by piece. */
typedef struct {
    FILE *out;
    char *buffer;
    bool failed; /* a reader that has stalled is not waited for again */
} message;

static ssize_t write_piece(void *cookie, const char *bytes, size_t size) {
    message *gathered = cookie;
    gathered->failed = gathered->failed || !talp_write_all(STDERR_FILENO, bytes, size);
    return (ssize_t)size;
}

static void message_begin(message *gathered) {
    enum { PIECE_BYTES = 256 * 1024 };
    *gathered = (message){.buffer = malloc(PIECE_BYTES)};
    gathered->out = fopencookie(gathered, "w", (cookie_io_functions_t){.write = write_piece});
    if (!gathered->out)
        gathered->out = stderr;
    else if (gathered->buffer)
        setvbuf(gathered->out, gathered->buffer, _IOFBF, PIECE_BYTES);
}

static void message_send(message *gathered) {
    if (gathered->out != stderr)
        fclose(gathered->out);
    free(gathered->buffer);
}

/* The summary, then the text file's blocks for the given record types. `saved_at` is the
 * report's file, or NULL. */
static void print_report(talp_report report, unsigned records, const char *saved_at) {
    message gathered;
    message_begin(&gathered);
    talp_page page = talp_page_for(gathered.out, STDERR_FILENO);
    /* The empty line parts it from the application's output. */
    page.started = true;
    talp_summary_write(&page, &report);
    if (saved_at)
        talp_summary_next_step(&page, &report, saved_at);
    report.records = records;
    if (records) {
        talp_page_section(&page);
        if (!talp_write_text_records(gathered.out, &report))
            fprintf(gathered.out, "Records are missing here: %s.\n",
                    strerror(talp_report_failure(&report)));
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

static bool names_a_region(const talp_profile *profile, const char *item, size_t size) {
    for (size_t index = 0; index < talp_profile_count(profile, TALP_T_REGIONS); index++) {
        talp_row region;
        talp_profile_get_raw(profile, TALP_T_REGIONS, index, &region);
        if (talp_options_item_selects(item, size, region.texts[0]))
            return true;
    }
    return false;
}

/* A mistyped name would leave a report without the region, and without a reason. */
static void warn_of_unknown_selections(const talp_profile *profile) {
    for (const char *item = talp_options_included(&talp_settings); *item;) {
        size_t size = strcspn(item, ",");
        if (size && !names_a_region(profile, item, size))
            talp_warn("--talp-region-select names '%.*s', but the run has no such region",
                      (int)size, item);
        item += size + (item[size] == ',');
    }
}

static bool write_file(const talp_report *report) {
    char path[PATH_MAX];
    bool named = talp_output_name_of_process(path);
    if (!named)
        talp_warn("cannot write the output file: %s", strerror(errno));
    else if (talp_output_name_is_taken())
        talp_note("a job that this process ran wrote the output file; its own report is %s", path);
    bool saved = named && talp_report_save(report, path, talp_warn);
    if (!saved || talp_settings.print_summary)
        print_report(*report, 0, saved && !talp_settings.partial_output ? path : NULL);
    return saved;
}

bool talp_publish(const talp_profile *profile) {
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
    talp_host_name host = talp_this_host();
    if (talp_settings.partial_output || run.value[TALP_F_RANKS] == 0)
        report.hostname = host.text;

    print_warnings(&report);
    if (!talp_settings.partial_output && !(run.value[TALP_F_DROPPED] > 0))
        warn_of_unknown_selections(profile);
    bool written = true;
    if (report.records && talp_settings.output_file)
        written = write_file(&report);
    else if (report.records || talp_settings.print_summary)
        print_report(report, report.records & ~(unsigned)TALP_RECORDS_POP, NULL);
    errno = application_errno;
    return written;
}

talp_spool *talp_publish_new_spool(void) {
    char path[PATH_MAX];
    bool to_file = talp_output_name_of_job(path) && talp_output_name_of_process(path);
    return talp_spool_file_new(to_file ? path : NULL);
}

void talp_publish_attach_spool(talp_profile *profile, talp_spool *spool) {
    if (spool && !spool->error) {
        talp_profile_attach_spool(profile, spool);
        return;
    }
    char warning[256];
    snprintf(warning, sizeof warning,
             "the process records cover only Global, since there was no room for the others "
             "beside the output file or in $TMPDIR: %s",
             strerror(spool ? spool->error : ENOMEM));
    if (spool)
        spool->free(spool);
    if (!talp_profile_warn(profile, warning))
        talp_warn("%s", warning);
}

void talp_publish_region(const talp_profile *profile, const char *name) {
    talp_row region;
    if (!talp_profile_lookup(profile, TALP_T_REGIONS, 0, name, &region))
        return;
    int application_errno = errno;
    talp_host_name host = talp_this_host();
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
