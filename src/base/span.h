/* A running total that may have an open interval, in one word, so that another thread or a signal
 * handler always reads a consistent value. Opening subtracts the reading of a counter (the clock,
 * or a ledger slot) and closing adds it; the lowest bit says that it is open. One thread writes. */
#ifndef TALP_SPAN_H
#define TALP_SPAN_H

#include <stdbool.h>
#include <stdint.h>

#include "src/base/atomics.h"

typedef struct {
    _Atomic int64_t word;
} talp_span;

static inline bool talp_span_is_open(const talp_span *span) {
    return TALP_LOAD(span->word) & 1;
}

static inline void talp_span_open(talp_span *span, int64_t counter) {
    TALP_ADD(span->word, 1 - 2 * counter);
}

static inline void talp_span_end(talp_span *span, int64_t counter) {
    TALP_ADD(span->word, 2 * counter - 1);
}

/* The same, and returns the new total. */
static inline int64_t talp_span_close(talp_span *span, int64_t counter) {
    int64_t word = TALP_LOAD(span->word) + 2 * counter - 1;
    TALP_STORE(span->word, word);
    return word >> 1;
}

static inline void talp_span_add(talp_span *span, int64_t amount) {
    TALP_ADD(span->word, 2 * amount);
}

/* The total if it were closed with the counter at this reading. */
static inline int64_t talp_span_read(const talp_span *span, int64_t counter) {
    int64_t word = TALP_LOAD(span->word);
    return (word >> 1) + (-(word & 1) & counter);
}

/* Back to a total of zero; an open span stays open, from this reading on. */
static inline void talp_span_clear(talp_span *span, int64_t counter) {
    TALP_STORE(span->word, talp_span_is_open(span) ? 1 - 2 * counter : 0);
}

#endif
