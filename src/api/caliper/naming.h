/* The file that a config's options name, and how it is written. */
#ifndef TALP_CALIPER_NAMING_H
#define TALP_CALIPER_NAMING_H

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>
#include <time.h>

#include "output/caliper/globals.h"
#include "src/api/caliper/request.h"

typedef struct {
    const char *usual;     /* without the option output; NULL for a name that no other run has */
    const char *extension; /* of the latter */
    bool needs_extension;  /* any other name gets it too, if it lacks it */
    bool per_process;      /* each rank has an output of its own */
    bool with_pid;         /* before the extension, since the name is taken */
} talp_cali_naming;

typedef struct {
    const talp_cali_globals *globals; /* for each %name% */
    const char *directory;            /* of a relative name; may be empty */
    int rank;
    /* A name that no other run has is made of these. */
    pid_t pid;
    struct timespec start_time;
    uint64_t seed;
} talp_cali_writer;

typedef struct {
    char path[PATH_MAX];
    bool is_stream; /* stdout, a device or a pipe */
    bool is_unique; /* the options give no name, and no other run has this one */
    bool has_rank;
} talp_cali_name;

/* False and errno if the name is too long. */
bool talp_cali_name_of(talp_cali_name *result, const talp_cali_settings *settings,
                       talp_cali_naming naming, const talp_cali_writer *writer);

/* Returns 0 or an errno value. */
typedef int talp_cali_content(FILE *out, const void *context);

/* Writes an output whole or not at all, and appends if the options say so. Returns 0 or an error
 * for talp_file_cause. */
int talp_cali_write_file(const char *path, bool is_stream, const talp_cali_settings *settings,
                         const talp_cali_globals *globals, talp_cali_content *content,
                         const void *context);

#endif
