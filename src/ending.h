/* What a process does with its figures when it ends in good order: report them, leave them to
 * MPI_Finalize or to the real job, or save them. */
#ifndef TALP_ENDING_H
#define TALP_ENDING_H

#include <stdbool.h>

/* Once. Called at load time, our handler runs after the application's and after every destructor,
 * any of which may still stop regions or finalize MPI. Nothing that it calls may use dlopen, which
 * would then run constructors a second time. */
void talp_ending_watch_exit(bool at_load);

/* When the monitor starts. After a KeyboardInterrupt, Python ends by SIGINT and runs only its own
 * exit handlers. */
void talp_ending_watch_python(void);

/* False for a rank whose exit is its proper end: it uses MPI sessions only, or its calls bypass us.
 */
void talp_ending_expect_finalize(bool expected);

void talp_ending_report_unless_mpi_will(void);

#endif
