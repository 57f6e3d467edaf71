/* Looks up symbols in the loaded objects' own tables. dlsym needs a handle for an object that was
 * loaded locally, and a dlopen for one runs constructors again once exit has begun. */
#ifndef TALP_EXPORTS_H
#define TALP_EXPORTS_H

#include <stdbool.h>
#include <stddef.h>

/* Definitions of one name; NULL where there is none. Our stubs never count. */
typedef struct {
    void *in_chosen; /* in the object that holds the given address */
    void *before_us; /* the first, in the order of loading */
    void *after_us;
    int count;
    bool any_is_indirect; /* so its address is that of a function which the loader is to ask */
} talp_exports;

talp_exports talp_find_exports(const char *name, const void *chosen);

/* The same as `before_us`, without a lock if libtalp precedes the C library. */
void *talp_export_before_us(const char *name);

/* Whether a reference to this name was bound to one of our stubs for MPI or OpenMP. */
bool talp_is_stub(const char *name, const void *address);

/* The first definition, or NULL. Unlike dlsym, this waits for no dlopen in another thread. */
static inline void *talp_first_export(const char *name) {
    talp_exports found = talp_find_exports(name, NULL);
    return found.before_us ? found.before_us : found.after_us;
}

/* The definition that a wrapper of ours forwards to, or NULL. */
static inline void *talp_next_of(talp_exports found) {
    return found.after_us ? found.after_us : found.before_us;
}

static inline void *talp_next_export(const char *name) {
    return talp_next_of(talp_find_exports(name, NULL));
}

/* The next four take no lock, so they are safe in a signal handler and in the child of a fork.
 * They look no further than the C library, and nothing up to there is ever unloaded. */

/* Whether libtalp comes before the C library, so that programs call its wrappers. */
bool talp_precedes_libc(void);

/* The first definition between libtalp and the C library, or NULL. */
void *talp_export_before_libc(const char *name);

/* The C library's own definition, or NULL. */
void *talp_libc_export(const char *name);

/* talp_next_export for a function of the C library, which takes the lock only if that lacks it. */
void *talp_next_libc_export(const char *name);

/* The same for a wrapper's first call: keeps the function in `next`. If there is none, as for those
 * that came with a later glibc, that is `otherwise`. */
void *talp_find_next_call(_Atomic(void *) *next, const char *name, void *otherwise);

#endif
