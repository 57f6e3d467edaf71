/* The environment variables that put a program under the monitor. */
#ifndef TALP_RUN_ENVIRONMENT_H
#define TALP_RUN_ENVIRONMENT_H

/* This process will then report even if it uses no MPI, OpenMP or API, unless one that it starts
 * does. Ends the process if the library cannot be found or preloaded. */
void run_set_environment(const char *flags);

#endif
