/* Finds the OpenMP runtime that a call was meant for. A Python process can hold several copies,
 * each loaded late and seen only by its own modules. */
#ifndef TALP_OMPT_RUNTIME_H
#define TALP_OMPT_RUNTIME_H

#include <stdbool.h>
#include <stdint.h>

#include "src/base/atomics.h"

enum { TALP_MAX_RUNTIMES = 16, TALP_MAX_CALLERS = 256, TALP_MAX_CALLS = 128 };

typedef struct {
    const char *name;
    const char *version;
} talp_symbol;

/* Constant once it is published. */
typedef struct {
    void *call[TALP_MAX_CALLS]; /* as the family lists them; never NULL */
    int (*thread_number)(void);
    int (*team_size)(void);
    int (*max_team_size)(void);
    int (*device_count)(void);
    int (*global_number)(void *); /* of the provisional runtime only */
    bool has_ompt;                /* libomp, which also offers libgomp's calls */
    const void *probe;
} talp_runtime;

/* A loaded object and the runtime that the loader would have bound it to. */
typedef struct {
    _Atomic uintptr_t start;
    _Atomic uintptr_t size;
    _Atomic(const talp_runtime *) runtime;
} talp_caller;

/* Starts as zero, and is written under the monitor's lock. */
typedef struct {
    _Atomic(const talp_runtime *) universal; /* set if every caller is bound to the same one */
    _Atomic int runtime_count;
    _Atomic int caller_count;
    _Atomic uint64_t unloads;             /* the talp_unloads for which `callers` holds */
    _Atomic uint64_t provisional_unloads; /* the same for `provisional` */
    talp_runtime provisional;
    talp_runtime runtimes[TALP_MAX_RUNTIMES];
    talp_caller callers[TALP_MAX_CALLERS];
} talp_runtime_state;

/* The runtimes that offer one set of calls. */
typedef struct {
    const talp_symbol *symbols; /* ends with a NULL name */
    const char *probe;          /* a symbol that they all have and that we do not export */
    bool is_gnu;
    talp_runtime_state *state;
} talp_runtime_family;

/* The runtime of the measured team that this thread works in, if we started that team. */
extern TALP_THREAD_LOCAL const talp_runtime *talp_team_runtime TALP_HIDDEN;

/* The outlined function of a GCC-built construct that this thread is handing to libomp. OMPT would
 * name our wrapper as the place. */
extern TALP_THREAD_LOCAL const void *talp_forked_body TALP_HIDDEN;

/* Resolves the runtime of this caller ahead of its first call, without calling into it. */
void talp_runtime_prepare(const talp_runtime_family *family, const void *code);

const talp_runtime *talp_runtime_look_up(const talp_runtime_family *family, const void *code);

/* Never NULL. `code` is an address in the calling object. */
static inline const talp_runtime *talp_runtime_for(const talp_runtime_family *family,
                                                   const void *code) {
    const talp_runtime *universal = TALP_ACQUIRE(family->state->universal);
    return TALP_LIKELY(universal) ? universal : talp_runtime_look_up(family, code);
}

/* Resolves libomp's own calls as it starts, given an address in it. We see none of its forks, so
 * the first call might otherwise be a worker's, which must not wait for the loader. */
void talp_llvm_runtime_starts(const void *code);

/* The runtime's call, or if it lacks that one, any other runtime's. Slow in that case. */
void *talp_runtime_call_or_other(const talp_runtime_family *family, const talp_runtime *runtime,
                                 int index);

#endif
