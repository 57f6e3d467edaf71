/* What tells this process from all others in the files that it writes. */
#ifndef TALP_IDENTITY_H
#define TALP_IDENTITY_H

#include "saved/file.h"

/* Looks it up, unless this process has done so. Under the monitor's lock. */
void talp_identity_note(void);

/* Has the pid, the start, the host and the launch's tag. Safe in a signal handler. */
extern talp_saver talp_identity;

#endif
