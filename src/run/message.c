#include "src/run/message.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A launcher may end the whole job when one rank fails, so the others let the speaker go first. */
enum { SPEAKERS_HEAD_START_S = 2 };

/* An MPI's own variables come first: under them, those of the batch system describe the daemons. */
static const char *const rank_variables[] = {
    "OMPI_COMM_WORLD_RANK", "PMI_RANK",     "PMIX_RANK", "PALS_RANKID",
    "FLUX_TASK_RANK",       "SLURM_PROCID", NULL};
static const char *const local_rank_variables[] = {
    "OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "PALS_LOCAL_RANKID",
    "FLUX_TASK_LOCAL_ID",         "SLURM_LOCALID",   NULL};

static long first_set(const char *const *variables, long otherwise) {
    for (; *variables; variables++) {
        const char *value = getenv(*variables);
        if (value)
            return strtol(value, NULL, 10);
    }
    return otherwise;
}

/* In `mpirun A : B`, each part has a command line of its own. */
static bool begins_a_part(long rank) {
    const char *firsts = getenv("OMPI_FIRST_RANKS");
    for (char *end = NULL; firsts; firsts = end) {
        long first = strtol(firsts, &end, 10);
        if (end == firsts)
            break;
        if (first == rank)
            return true;
    }
    return rank == 0;
}

bool run_speaks(run_subject subject) {
    return begins_a_part(first_set(rank_variables, 0)) ||
           (subject == ABOUT_THIS_NODE && first_set(local_rank_variables, 1) == 0);
}

__attribute__((format(printf, 2, 0))) static void say(run_subject subject, const char *format,
                                                      va_list arguments) {
    if (!run_speaks(subject))
        return;
    char line[4096];
    vsnprintf(line, sizeof line, format, arguments);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    fprintf(stderr, "talp-run: %s\n", line);
}

void run_say(run_subject subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(subject, format, arguments);
    va_end(arguments);
}

void run_fail(int status, run_subject subject, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    say(subject, format, arguments);
    va_end(arguments);
    if (!run_speaks(subject))
        sleep(SPEAKERS_HEAD_START_S);
    exit(status);
}

char *run_format(const char *format, ...) {
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0) {
        fputs("talp-run: out of memory\n", stderr);
        exit(RUN_CANNOT_EXECUTE);
    }
    return text;
}

void run_append(char **text, const char *separator, const char *addition) {
    char *start = *text;
    bool both = start && *start && *addition;
    *text = run_format("%s%s%s", start ? start : "", both ? separator : "", addition);
    free(start);
}
