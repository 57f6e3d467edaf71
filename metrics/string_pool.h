/* A pool that keeps one copy of each string, so that equal strings have equal addresses. */
#ifndef TALP_METRICS_STRING_POOL_H
#define TALP_METRICS_STRING_POOL_H

#include "metrics/hash_map.h"

/* All zero is an empty pool. */
typedef talp_hash_map talp_string_pool;

/* The pool's copy, made if need be; NULL without memory. */
const char *talp_string_pool_add(talp_string_pool *pool, const char *text);

/* The pool's copy, or NULL if it has none. */
const char *talp_string_pool_find(const talp_string_pool *pool, const char *text);

void talp_string_pool_free(talp_string_pool *pool);

#endif
