/* What can be told about a program before it is started. Safe in a signal handler. */
#ifndef TALP_BASE_PROGRAM_H
#define TALP_BASE_PROGRAM_H

#include <limits.h>
#include <stdbool.h>

/* Why libtalp.so cannot be preloaded. */
typedef struct {
    const char *reason;         /* such as "is set-uid"; NULL if it can be */
    char interpreter[PATH_MAX]; /* the file at fault, if the command is a script */
    bool is_other_system;       /* its loader would complain of the preload, or fail */
} talp_obstacle;

talp_obstacle talp_preload_obstacle(const char *command);

#endif
