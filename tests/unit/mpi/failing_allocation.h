/* Makes one allocation fail. Link with --wrap for malloc, calloc and realloc. */
#ifndef TALP_TESTS_FAILING_ALLOCATION_H
#define TALP_TESTS_FAILING_ALLOCATION_H

#include <stdint.h>

enum { NO_FAILURE = -1 };

/* How many succeed before it; NO_FAILURE once it has happened. */
extern int64_t allocations_to_failure;

#endif
