/* --talp-external-profiler: each process keeps one private file in memory, and rewrites its figures
 * there when a reader asks. Readers only read it, so none of them can hold the process up. */
#ifndef TALP_SAVING_LIVE_H
#define TALP_SAVING_LIVE_H

#include <limits.h>

#include "metrics/wire.h"

/* The start of the file; a stream of metrics/wire.h follows, with the pid as its rank. */
typedef struct {
    _Atomic uint32_t version; /* odd while the stream is written; readers wake its futex to ask */
    _Atomic int64_t taken_ns; /* on CLOCK_MONOTONIC */
    _Atomic uint64_t size;    /* of the stream */
} talp_live_head;

/* The user's folder, and the start of the names in it that belong to a --shm-key, or to NULL. */
typedef struct {
    char folder[32];
    char prefix[20];
} talp_live_place;

talp_live_place talp_live_place_of(const char *key);

/* -1 and errno if it is missing, or open to other users. */
int talp_live_open_folder(const talp_live_place *place);

/* Called with the folder's descriptor; false stops the visit, which is then false too. */
typedef bool talp_live_visitor(void *context, int folder, const char *name, int pid);

/* Visits the files of living processes, unless `visit` is NULL, and removes those of dead ones. */
bool talp_live_visit(const talp_live_place *place, talp_live_visitor *visit, void *context);

/* The process's side. Under the monitor's lock; later calls do nothing. */
void talp_live_serve(const char *key);

/* For guarded code. Safe in a signal handler. */
void talp_live_withdraw(void);

/* The reader's side: the figures, as one node, of the process `pid` or with 0 of all. A process
 * that does not answer in time gives its last answer. NULL without memory. */
talp_profile *talp_live_read(const talp_live_place *place, int pid);

#endif
