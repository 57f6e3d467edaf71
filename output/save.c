#include "output/save.h"

#include <errno.h>
#include <strings.h>

#include "output/csv_append.h"
#include "output/file.h"
#include "output/listing.h"
#include "output/path.h"
#include "output/writers.h"

enum { MAX_SIBLINGS = 99 };

/* Messages are cut at some length, and what follows the path must not be lost. */
enum { MAX_PATH_SHOWN = 400 };

static bool has_extension(const char *path, const char *extension) {
    return strcasecmp(talp_path_extension(path), extension) == 0;
}

static const char *cause_of(int error) {
    return error == TALP_CSV_OTHER_COLUMNS ? "It has other columns" : talp_file_cause(error);
}

static bool check(int error, const char *path, talp_save_warning *warn) {
    if (error)
        warn("cannot write %.*s: %s", MAX_PATH_SHOWN, path, cause_of(error));
    return !error;
}

static bool calls_for_sibling(int error) {
    return error == TALP_CSV_OTHER_COLUMNS || error == EWOULDBLOCK;
}

static bool append(const talp_report *report, talp_table_id table, const char *path,
                   talp_save_warning *warn) {
    int refusal = talp_csv_append(report, table, path);
    if (!calls_for_sibling(refusal))
        return check(refusal, path, warn);

    char sibling[PATH_MAX];
    int error = refusal;
    for (int number = 1; number <= MAX_SIBLINGS && calls_for_sibling(error); number++) {
        char suffix[16];
        snprintf(suffix, sizeof suffix, "-%d", number);
        error = talp_path_with_suffix(sibling, path, suffix)
                    ? talp_csv_append(report, table, sibling)
                    : errno;
    }
    if (error)
        return check(refusal, path, warn) || check(error, sibling, warn);
    warn("%.*s %s, so it is left alone; this run's rows are in %s", MAX_PATH_SHOWN, path,
         refusal == EWOULDBLOCK ? "is locked by another process" : "has other columns", sibling);
    return true;
}

static bool save_csv(const talp_report *report, const char *path, talp_save_warning *warn) {
    for (talp_table_id table = 0; table < TALP_TABLE_COUNT; table++)
        if (report->records && report->records == talp_records_of_table(table))
            return append(report, table, path, warn);

    bool saved = true;
    for (talp_table_id table = 0; table < TALP_TABLE_COUNT && saved; table++) {
        unsigned records = talp_records_of_table(table);
        if (records ? !(report->records & records) : !talp_profile_count(report->profile, table))
            continue;
        char suffix[64];
        char split[PATH_MAX];
        snprintf(suffix, sizeof suffix, "-%s", talp_csv_suffix(table));
        saved = talp_path_with_suffix(split, path, suffix) ? append(report, table, split, warn)
                                                           : check(errno, path, warn);
    }
    return saved;
}

bool talp_report_save(const talp_report *report, const char *path, talp_save_warning *warn) {
    if (has_extension(path, ".csv"))
        return save_csv(report, path, warn);
    bool (*write)(FILE *, const talp_report *) = talp_write_text;
    if (has_extension(path, ".json"))
        write = talp_write_json;
    else if (has_extension(path, ".xml"))
        write = talp_write_xml;

    talp_file file;
    if (talp_file_open(&file, path)) {
        if (!write(file.stream, report))
            file.error = talp_report_failure(report);
        talp_file_commit(&file);
    }
    return check(file.error, path, warn);
}
