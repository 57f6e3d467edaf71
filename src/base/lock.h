/* The monitor's one lock, for what happens once per region, path, thread or run. It is recursive,
 * is never held across a call into MPI, and is never taken by code that captures measurements.
 * Take it in guarded code, or around a few instructions that call nothing. */
#ifndef TALP_LOCK_H
#define TALP_LOCK_H

void talp_lock(void);
void talp_unlock(void);

#endif
