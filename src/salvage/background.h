/* Threads of our own. They take no signal and have no record, so the application neither meets
 * them nor is charged for them. */
#ifndef TALP_SALVAGE_BACKGROUND_H
#define TALP_SALVAGE_BACKGROUND_H

#include <stdbool.h>
#include <stdint.h>

/* Such a thread sleeps no longer than this between calls of talp_background_goes_on. */
enum { TALP_SECOND_NS = 1000000000, TALP_BACKGROUND_NAP_NS = TALP_SECOND_NS };

/* Returns 0 or an errno value. */
int talp_background_start(const char *name, void (*run)(void));

/* False once the application's own threads have all ended: ours must not keep the process alive. */
bool talp_background_goes_on(void);

/* These two are safe in a signal handler. */
int64_t talp_monotonic_ns(void);
void talp_sleep_until(int64_t monotonic_ns);

#endif
