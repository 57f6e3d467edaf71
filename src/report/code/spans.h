/* Ranges of addresses, searched by bisection. */
#ifndef TALP_REPORT_CODE_SPANS_H
#define TALP_REPORT_CODE_SPANS_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t start;
    uint64_t end;
    const char *symbol; /* of a function */
    uint64_t unit;      /* the offset of a compilation unit's entry */
} talp_address_span;

/* All zero is empty; free `items` when done. */
typedef struct {
    talp_address_span *items;
    size_t count;
} talp_spans;

void talp_spans_add(talp_spans *spans, talp_address_span span);
void talp_spans_sort(talp_spans *spans);

/* In sorted spans; NULL if none holds the address. */
const talp_address_span *talp_spans_find(const talp_spans *spans, uint64_t address);

#endif
