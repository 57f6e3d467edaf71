/* The monitor's life: asleep from load until MPI, OpenMP or the API first needs it; then on or
 * off, as the environment says; and at last ended and reported. */
#ifndef TALP_MONITOR_H
#define TALP_MONITOR_H

#include "src/world.h"

typedef enum { TALP_ASLEEP, TALP_OFF, TALP_ON, TALP_ENDED } talp_monitor_state;

extern _Atomic talp_monitor_state talp_state TALP_HIDDEN;

/* Whether it has yet to read the environment and decide. */
static inline bool talp_monitor_is_asleep(void) {
    return TALP_ACQUIRE(talp_state) == TALP_ASLEEP;
}

/* Reads the environment and starts the monitor if it says so. Returns whether it is on. */
bool talp_monitor_wake(void);

/* The check that every event begins with. */
static inline bool talp_monitor_is_on(void) {
    talp_monitor_state state = TALP_ACQUIRE(talp_state);
    return TALP_LIKELY(state == TALP_ON) || (state == TALP_ASLEEP && talp_monitor_wake());
}

/* Starts it whatever the environment says, for an application that asks for measurements itself.
 * False if it has ended. */
bool talp_monitor_switch_on(void);

/* DLB_Init, with its codes. */
int talp_monitor_init(const char *flags);

/* DLB_Finalize: ends measuring, and reports unless MPI_Finalize is still to come. False if there
 * was nothing to end. */
bool talp_monitor_finalize(void);

/* At the end of MPI_Init, from the thread that called it, whether the monitor is on or not. */
void talp_monitor_mpi_begin(int rank, int size, talp_reducer *reduce);

/* At the start of MPI_Finalize: stops the clock. Regions may still be stopped. */
void talp_monitor_mpi_end(void);

/* Whether this process has measured and has yet to report. */
bool talp_monitor_owes_report(void);

/* Whether that report is merged with the other ranks', which takes their presence. */
bool talp_monitor_needs_merge(void);

/* Ends measuring for good: closes open regions and the components. Later calls do nothing. */
void talp_monitor_close(void);

/* Closes, for a process that is not to report. */
void talp_monitor_waive_report(void);

/* The tables that this process's outputs need. */
talp_table_set talp_monitor_wanted_tables(void);

/* Closes, merges through talp_reduce and publishes. False if the merge failed; the report is then
 * still owed. */
bool talp_monitor_report(void);

/* Hands a merged profile, or on ranks without one NULL, to every output; nothing is owed after.
 * False if the output file could not be written. */
bool talp_monitor_publish(const talp_profile *profile);

#endif
