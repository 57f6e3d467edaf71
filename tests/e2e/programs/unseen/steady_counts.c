/* For the mock of PAPI: two instructions a cycle. */
#include "counters/injection.h"

injected_counts *injected(void) {
    static _Thread_local injected_counts counts;
    counts.cycles += 100;
    counts.instructions += 200;
    return &counts;
}
