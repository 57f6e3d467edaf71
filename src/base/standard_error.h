/* The stderr that the process started with. The application may close descriptor 2, and its next
 * data file then takes that number. */
#ifndef TALP_STANDARD_ERROR_H
#define TALP_STANDARD_ERROR_H

/* A descriptor for it, or -1 if none is left; a write to that fails harmlessly. Do not close it.
 * Safe in a signal handler. */
int talp_standard_error(void);

/* Keeps a descriptor of our own, for a process that will print at its end. */
void talp_standard_error_keep(void);

/* In the child of a fork, which must not hold a pipe open that it believes closed. */
void talp_standard_error_release(void);

#endif
