/* What can be told about a program before it is started. */
#ifndef TALP_RUN_PROGRAM_H
#define TALP_RUN_PROGRAM_H

#include <stdbool.h>

/* Why libtalp.so cannot be preloaded. */
typedef struct {
    const char *reason;   /* such as "is set-uid"; NULL if it can be */
    char *interpreter;    /* the file at fault, if the command is a script; a new string */
    bool is_other_system; /* its loader would complain of the preload, or fail */
} run_obstacle;

run_obstacle run_preload_obstacle(const char *command);

bool run_is_launcher(const char *command);

#endif
