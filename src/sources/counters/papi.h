/* PAPI, loaded at run time. Unless it says otherwise, call each in guarded code, under the lock. */
#ifndef TALP_COUNTERS_PAPI_H
#define TALP_COUNTERS_PAPI_H

#include <stdbool.h>

enum { TALP_PAPI_NO_SET = -1 };

/* PAPI's own errors are negative. */
enum {
    TALP_PAPI_MISSING = 1,
    TALP_PAPI_NOT_LOADED,
    TALP_PAPI_OTHER_VERSION,
    TALP_PAPI_IN_USE,
    TALP_PAPI_NO_FILES,
    TALP_PAPI_MULTIPLEXED,
};

typedef struct {
    const char *name;
    const char *other_name; /* to try if PAPI refuses the first, or NULL */
    int error;              /* why it cannot be counted, or 0 */
} talp_papi_event;

/* Whether the application has loaded PAPI for itself. This needs no lock. */
bool talp_papi_is_in_use(void);

/* Not under the lock. Only the first call loads, and none during exit. */
void talp_papi_load(void);

/* Each of these returns 0 or an error. */
int talp_papi_load_error(void);

/* Starts counting, in the calling thread, the events that have no error, and gives an error to
 * those that cannot be counted. With none left, or on failure, the set is TALP_PAPI_NO_SET. */
int talp_papi_open(talp_papi_event *events, int count, int *set);

/* The totals of the events that have no error, in their order. Only in the set's thread; it
 * needs neither the guard nor the lock. */
int talp_papi_read(int set, long long *totals);

void talp_papi_close(int *set);

const char *talp_papi_error_text(int error);

#endif
