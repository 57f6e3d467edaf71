/* What can be told about a program before it is started. */
#ifndef TALP_RUN_PROGRAM_H
#define TALP_RUN_PROGRAM_H

#include <stdbool.h>

/* Why the loader will ignore LD_PRELOAD for this command ("is set-uid"), or NULL. */
const char *run_preload_obstacle(const char *command);

bool run_is_launcher(const char *command);

#endif
