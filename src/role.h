/* Whether this process is the application, or a launcher or helper that inherited the preload. */
#ifndef TALP_ROLE_H
#define TALP_ROLE_H

#include <stdbool.h>

/* To be called when the library is loaded. */
void talp_role_note_start(void);

/* Whether talp-run started this very process and it ran no other: it then gets a report even if it
 * used no MPI, OpenMP or region. */
bool talp_role_was_launched_alone(void);

#endif
