#include "src/report/code/spans.h"

#include <stdlib.h>

#include "src/report/support.h"

void talp_spans_add(talp_spans *spans, talp_address_span span) {
    /* Linkers leave the code that they discarded at address 0. */
    if (span.start == 0 || span.end <= span.start)
        return;
    spans->items = talp_array_grow(spans->items, spans->count, sizeof *spans->items);
    spans->items[spans->count++] = span;
}

static int by_start(const void *left, const void *right) {
    uint64_t one = ((const talp_address_span *)left)->start;
    uint64_t other = ((const talp_address_span *)right)->start;
    return (one > other) - (one < other);
}

void talp_spans_sort(talp_spans *spans) {
    if (spans->count)
        qsort(spans->items, spans->count, sizeof *spans->items, by_start);
}

static int against_span(const void *key, const void *item) {
    uint64_t address = *(const uint64_t *)key;
    const talp_address_span *span = item;
    return (address >= span->end) - (address < span->start);
}

const talp_address_span *talp_spans_find(const talp_spans *spans, uint64_t address) {
    return spans->count
               ? bsearch(&address, spans->items, spans->count, sizeof *spans->items, against_span)
               : NULL;
}
