/* What only Caliper's options ask for: MPI and CUDA calls, I/O and memory, by path and thread. It
 * is kept apart from the monitor's tallies, so that no other report sees it or pays for it. */
#ifndef TALP_CALIPER_PROBE_H
#define TALP_CALIPER_PROBE_H

#include "src/api/caliper/kernel.h"
#include "src/api/caliper/thread.h"
#include "src/core/path.h"

/* Written by its scope's thread, read by anyone, never freed. */
typedef struct talp_cali_probe {
    talp_span time;
    _Atomic int64_t calls;
    _Atomic int64_t read;
    _Atomic int64_t written;
    _Atomic int64_t peak;
    _Atomic int64_t recent_peak; /* window.c takes it and leaves 0 */
    const talp_tally_scope *scope;
    struct talp_cali_probe *next; /* of the same site; set before it is listed */
} talp_cali_probe;

/* A path itself, or one function called there. */
typedef struct talp_cali_site {
    const char *function; /* NULL for the path itself */
    double order;         /* of its first use, between the indexes of the paths before and after */
    _Atomic(talp_cali_probe *) probes;
    _Atomic(struct talp_cali_site *) next;
} talp_cali_site;

/* The first of a path's sites. The root has sites too. */
talp_cali_site *talp_cali_sites_of(const talp_path *path);

/* The newest path, or the root. */
const talp_path *talp_cali_last_path(void);

void talp_cali_probe_enter_call(talp_cali_thread *own, const talp_path *path, const char *function);
void talp_cali_probe_leave_call(talp_cali_thread *own);

/* Books what happened since the thread's last reading under `path`. Returns the I/O of that. */
talp_cali_io talp_cali_probe_read(talp_cali_thread *own, const talp_path *path, bool io,
                                  bool memory);

bool talp_cali_probe_has_reading(const talp_cali_thread *own);

/* Every thread's next reading only marks where it stands. */
void talp_cali_probe_forget_readings(void);

/* The same for the calling thread, at once: its I/O since its last reading was ours. */
void talp_cali_probe_disown_io(void);

/* Whether there are readings of it, and none has failed. */
bool talp_cali_probe_knows_io(void);
bool talp_cali_probe_knows_memory(void);

#endif
