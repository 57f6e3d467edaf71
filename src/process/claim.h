/* Keeps a report from replacing another of the same job. Two runs belong to one job if they lived
 * at the same time, or were started by one batch job or one talp-run. */
#ifndef TALP_CLAIM_H
#define TALP_CLAIM_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* A run's tag is its job's, then eight digits. Running a command again gives the same tag. */
#define TALP_JOB_TAG_FORMAT "job-%016" PRIx64 "-"
enum { TALP_RUN_DIGITS = 8, TALP_RUN_TAG_SIZE = sizeof "job--" + 16 + TALP_RUN_DIGITS };

/* Where a process's report goes. It holds no pointer, so that it can be sent to a child. */
typedef struct {
    char path[PATH_MAX];             /* empty without an output file */
    int error;                       /* an errno value, if the file has no valid name */
    char run_tag[TALP_RUN_TAG_SIZE]; /* empty for a run that is a job by itself */
    double start;                    /* of the process, in seconds since 1970 */
    int64_t pid;
} talp_destination;

typedef struct {
    char path[PATH_MAX]; /* to write to */
    char lock[PATH_MAX]; /* the file that keeps others off it, or empty */
} talp_claim;

/* Takes the destination's name or, if that is taken, the same with the pid. False, with errno, if
 * there is no such name. */
bool talp_claim_name(talp_claim *claim, const talp_destination *to);

/* Once the report is written, or given up. */
void talp_claim_release(const talp_claim *claim);

/* Whether reports are added to a file of this name, and replace nothing. */
bool talp_is_appended_to(const char *path);

#endif
