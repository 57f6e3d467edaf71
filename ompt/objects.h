/* The loaded objects, as far as OpenMP is concerned. The searches wait for no dlopen in progress.
 */
#ifndef TALP_OMPT_OBJECTS_H
#define TALP_OMPT_OBJECTS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TALP_NO_RUNTIME,
    TALP_GNU_RUNTIME,
    TALP_LLVM_RUNTIME, /* Intel's too */
    TALP_OTHER_RUNTIME,
} talp_runtime_kind;

typedef struct {
    const char *path; /* empty for the program */
    int position;     /* in the order of loading */
    uintptr_t start;
    uintptr_t size;
    talp_runtime_kind kind; /* by the file's name */
} talp_omp_object;

/* False if the address is in none. */
bool talp_omp_object_at(const void *address, talp_omp_object *object);

/* The runtime that was loaded next after this position; start with -1. False after the last. */
bool talp_next_runtime_object(int position, talp_omp_object *object);

/* Whether dlopen loaded us after this runtime, or where other objects do not look for symbols. The
 * runtime and its callers then know nothing of us. */
bool talp_we_came_too_late(const talp_omp_object *runtime);

/* The same, for the report. */
extern const char talp_came_too_late[];

#endif
