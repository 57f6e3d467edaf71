/* What other sources tell the sampler, and ask of it. All of it is safe in a signal handler and on
 * a small stack, keeps errno, needs no guard, and does nothing while no samples are taken. */
#ifndef TALP_SAMPLING_HERE_H
#define TALP_SAMPLING_HERE_H

#include "metrics/samples.h"
#include "src/base/clock.h"
#include "src/base/code_location.h"
#include "src/core/thread.h"

/* For each kind, the ticks that the thread may spend before its next sample. */
extern TALP_THREAD_LOCAL talp_ticks talp_sample_credit[TALP_SAMPLE_KIND_COUNT] TALP_HIDDEN;
extern TALP_THREAD_LOCAL _Atomic bool talp_was_just_sampled TALP_HIDDEN;
void talp_sample_when_due(talp_sample_kind kind, talp_ticks ticks);

/* The calling thread has just come back from a call that lasted `ticks`, and is still in our
 * wrapper of it. `kind` is TALP_SAMPLE_IO or TALP_SAMPLE_BLOCKED. About once in a
 * sampling period of such time, the stack of the wrapper's caller is recorded. The timer's samples
 * of those last `ticks` are taken back, so that no time counts twice.
 *
 * I/O and blocked time inside MPI, the OpenMP runtime or CUDA is ignored, and so is the blocked
 * time of a thread that is not counted, as in an idle pool. */
static inline void talp_sample_here(talp_sample_kind kind, talp_ticks ticks) {
    if (TALP_UNLIKELY((talp_sample_credit[kind] -= ticks) < 0 || TALP_LOAD(talp_was_just_sampled)))
        talp_sample_when_due(kind, ticks);
}

/* Whether the calling thread has reported such a call. */
static inline bool talp_has_called(talp_sample_kind kind) {
    return talp_sample_credit[kind] != 0;
}

/* A place from which MPI is called. It is never freed. */
typedef struct {
    const char *function;
    talp_code_location location;
} talp_sample_site;

void talp_sample_callers_when_due(const talp_sample_site *site, talp_ticks ticks);

/* The same for an MPI call. The stack is recorded under the site. */
static inline void talp_sample_callers(const talp_sample_site *site, talp_ticks ticks) {
    if (TALP_UNLIKELY((talp_sample_credit[TALP_SAMPLE_MPI] -= ticks) < 0))
        talp_sample_callers_when_due(site, ticks);
}

/* While this is set, a thread that has entered an MPI call passes its site to the function. The
 * samples of all threads since the last call then belong to the work before this one. */
extern _Atomic bool talp_samples_await_call TALP_HIDDEN;
void talp_samples_end_stretch(const talp_thread *thread, const talp_sample_site *site);

/* How often a timer on the thread's CPU time has interrupted it. */
extern TALP_THREAD_LOCAL _Atomic unsigned talp_timer_samples TALP_HIDDEN;

/* If set, it is told in the handler of each sample within Global, in useful time or not. */
typedef void talp_sample_witness(bool is_in_kernel, int64_t ns);
extern _Atomic(talp_sample_witness *) talp_samples_witness TALP_HIDDEN;

/* Nanoseconds of CPU time that samples found in waiting loops, within the useful time of Global. */
typedef struct {
    int64_t counted; /* on the main thread and those that work for it: it is in their blockedTime */
    int64_t other;
} talp_spinning;

talp_spinning talp_spinning_of_process(void);

#endif
