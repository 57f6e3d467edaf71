/* The monitor's one lock, for what happens once per region, path, thread or run. It is recursive,
 * is never held across a call into MPI, and is never taken by code that captures measurements. */
#ifndef TALP_LOCK_H
#define TALP_LOCK_H

/* These two leave errno as it was at the outermost talp_lock. */
void talp_lock(void);
void talp_unlock(void);

/* In the child of a fork, where the lock's owner does not exist. */
void talp_lock_reset(void);

#endif
