#include "src/output_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/number.h"
#include "output/path.h"
#include "src/role.h"
#include "src/settings.h"

talp_host_name talp_this_host(void) {
    talp_host_name host = {""};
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

static bool expand(char path[PATH_MAX], const char *suffix, const char *host, const char *pid) {
    char pattern[PATH_MAX];
    return talp_path_with_suffix(pattern, talp_settings.output_file, suffix) &&
           talp_path_expand(path, talp_start_directory, pattern,
                            &(talp_path_values){host, pid, job_id()});
}

bool talp_output_name_expand_for_job(char path[PATH_MAX], const char *pattern) {
    return talp_path_expand(path, talp_start_directory, pattern,
                            &(talp_path_values){"", "", job_id()});
}

static bool expand_own(char path[PATH_MAX], const char *suffix) {
    return expand(path, suffix, talp_this_host().text, talp_format_integer(getpid()).text);
}

/* All processes can share a pipe or a device, and a descriptor has no place for siblings. */
static bool is_stream(const char *path) {
    static const char *const descriptors[] = {"/dev/std", "/dev/fd/", "/proc/"};
    for (size_t at = 0; at < sizeof descriptors / sizeof *descriptors; at++)
        if (strncmp(path, descriptors[at], strlen(descriptors[at])) == 0)
            return true;
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool is_appended_to(void) {
    return strcasecmp(talp_path_extension(talp_settings.output_file), ".csv") == 0;
}

bool talp_output_name_of_job(char path[PATH_MAX]) {
    return talp_settings.output_file && expand(path, "", "", "") && !is_stream(path);
}

static bool was_written_meanwhile(const char *suffix) {
    char path[PATH_MAX];
    struct stat status;
    return expand_own(path, suffix) && !is_stream(path) && stat(path, &status) == 0 &&
           status.st_size > 0 && talp_role_began_before(status.st_mtim);
}

bool talp_output_name_is_taken(void) {
    return talp_settings.output_file && !talp_settings.partial_output &&
           talp_role_may_be_driver(is_appended_to()) &&
           (was_written_meanwhile(talp_role_suffix(is_appended_to()).text) ||
            (is_appended_to() && was_written_meanwhile("-pop")));
}

bool talp_output_name_of_process(char path[PATH_MAX]) {
    if (!expand_own(path, ""))
        return false;
    if (is_stream(path))
        return true;
    if (talp_settings.partial_output)
        return expand_own(path, "_%h_%p.partial");
    if (strstr(talp_settings.output_file, "%p"))
        return true;
    return expand_own(path, talp_output_name_is_taken() ? "_driver_%p"
                                                        : talp_role_suffix(is_appended_to()).text);
}
