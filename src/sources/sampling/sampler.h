/* A sampler: timers, and the tree that their signals fill. It needs no running monitor, so it can
 * start as the library loads. Everything here is called under the lock. */
#ifndef TALP_SAMPLING_SAMPLER_H
#define TALP_SAMPLING_SAMPLER_H

#include "src/sources/sampling/timers.h"
#include "src/sources/sampling/tree.h"

typedef struct {
    int frequency;    /* per second of a thread's CPU time */
    bool all_threads; /* or else the one that starts it */
    bool call_paths;
    /* Of the innermost frame. */
    bool functions;
    bool modules;
    bool lines;
} talp_sampling;

typedef struct {
    talp_sampling sampling;
    talp_sample_tree *tree; /* NULL in an unused sampler */
    talp_timers timers;
    int process;
    int64_t followed_at; /* when it last looked for new threads */
    int64_t used_ns;     /* by the process while it ran, less the present reading while it runs */

    /* Shared with the handlers. */
    _Atomic bool running;
    _Atomic int handlers;    /* that are at work on it */
    _Atomic int64_t periods; /* including those that did not count */
} talp_sampler;

/* NULL, with a warning, on failure. */
talp_sampler *talp_sampler_new(talp_sampling wanted);

/* Stops it first. Takes NULL. */
void talp_sampler_free(talp_sampler *sampler);

/* False, with a warning, on failure. */
bool talp_sampler_start(talp_sampler *sampler);
void talp_sampler_stop(talp_sampler *sampler);

/* While this is set, call the function after pthread_create, in guarded code without the lock. */
extern _Atomic bool talp_samplers_are_unwatched TALP_HIDDEN;
void talp_samplers_note_new_thread(void);

/* Warns of CPU time that it has not seen. */
void talp_sampler_warn_of_gaps(const talp_sampler *sampler);

#endif
