#include "src/base/drops.h"

#include "src/base/atomics.h"
#include "src/base/log.h"

static const char *const warnings[] = {
    [TALP_DROP_REGIONS] = "more than 1,000,000 regions: further ones are not measured. "
                          "Keep iteration numbers and the like out of region names",
    [TALP_DROP_PATHS] = "regions nest in more than 2,000,000 different ways: further ways are not "
                        "measured. Mark fewer regions, or use --talp-region-select",
    [TALP_DROP_DEPTH] = "regions nest more than 1,024 deep: deeper ones are not measured. "
                        "Check that every region that begins also ends",
    [TALP_DROP_NAME] = "a region's name is longer than 4,096 bytes: it is not measured. Shorten it",
    [TALP_DROP_MEMORY] = "out of memory: some regions or threads were not measured",
};

static _Atomic int64_t dropped;
static _Atomic unsigned warned;

void talp_drop(talp_drop_cause cause) {
    atomic_fetch_add_explicit(&dropped, 1, memory_order_relaxed);
    if (!(atomic_fetch_or_explicit(&warned, 1U << cause, memory_order_relaxed) & (1U << cause)))
        talp_warn_job("%s", warnings[cause]);
}

int64_t talp_drop_count(void) {
    return TALP_LOAD(dropped);
}
