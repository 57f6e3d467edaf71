/* The environment variables that put a program under the monitor. */
#ifndef TALP_RUN_ENVIRONMENT_H
#define TALP_RUN_ENVIRONMENT_H

#include <stdbool.h>

/* With `is_application`, this process reports even if it uses no MPI, OpenMP or API. Ends the
 * process if the library cannot be found or preloaded. */
void run_set_environment(const char *flags, bool is_application);

#endif
