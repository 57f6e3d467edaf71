/* Whether this process is the application, or a launcher or helper that inherited the preload.
 * doc/safety.md has the rules. */
#ifndef TALP_ROLE_H
#define TALP_ROLE_H

#include <stdbool.h>
#include <time.h>

/* At load time. */
void talp_role_note_start(void);

/* That moment in seconds since 1970, and whether a file was changed after it. */
double talp_role_start_time(void);
bool talp_role_began_before(struct timespec file_time);

/* When the monitor starts: looks for an application above this process, and lets those below it
 * find this one. */
void talp_role_settle(void);

/* At the end of MPI_Init; the first, for a job that MPI_Comm_spawn started, before the second. */
void talp_role_set_spawned(void);
void talp_role_mpi_begin(void);

bool talp_role_is_spawned(void);

/* Whether talp-run started this very process and it ran no other: it then gets a report even if it
 * used no MPI, OpenMP or region. */
bool talp_role_was_launched_alone(void);

/* Whether a monitored application started it and it uses no MPI. It then writes nothing. */
bool talp_role_is_helper(void);

/* Whether the program is Python or the like. */
bool talp_role_is_interpreter(void);

typedef struct {
    char text[32];
} talp_name_suffix;

/* What goes before the extension of an output file so as not to replace the main job's: for a
 * spawned or nested job, and for processes without MPI that one launcher started. Mostly empty. */
talp_name_suffix talp_role_suffix(bool file_is_appended_to);

/* In CPU time. */
bool talp_role_children_outworked_it(void);

/* Whether it seems to have run the real job, given that someone wrote its output meanwhile. */
bool talp_role_may_be_driver(bool file_is_appended_to);

/* Whether a driver did enough itself to deserve a report of its own. */
bool talp_role_did_own_work(void);

#endif
