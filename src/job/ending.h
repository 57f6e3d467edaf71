/* What a process does with its figures when it ends of its own accord: report them, leave them to
 * MPI_Finalize or to the real job, or save them. All of these bring their own guard. */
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

void talp_ending_report_unless_mpi_will(void);

/* Before _exit, _Exit or quick_exit ends the process. Safe in a signal handler and after vfork. */
void talp_ending_abrupt(int status);

/* Before an exec, and after one that failed. Both are safe in those places too, and keep errno. */
void talp_ending_exec(const char *program, char *const *environment);
void talp_ending_exec_failed(void);

#endif
