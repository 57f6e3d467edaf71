/* What the API's spellings share. */
#ifndef TALP_API_COMMON_H
#define TALP_API_COMMON_H

#include "metrics/profile.h"
#include "src/base/background.h"
#include "src/core/global.h"
#include "src/job/monitor.h"

#define TALP_ALIAS_OF(function) __attribute__((alias(#function)))

/* The region that a handle stands for; NULL for DLB_LAST_OPEN_REGION when none is open. */
talp_region *talp_api_region(const dlb_monitor_t *handle);

/* Gives the calling thread's record, or the code with which the call is refused. */
static inline int talp_api_thread(talp_thread **thread) {
    if (TALP_UNLIKELY(!talp_monitor_is_on()))
        return DLB_ERR_NOTALP;
    *thread = talp_thread_get();
    if (TALP_LIKELY(*thread))
        return DLB_SUCCESS;
    return talp_is_observer ? DLB_ERR_PERM : DLB_ERR_NOMEM;
}

/* The same if it takes no call to find it, so that the caller needs no stack frame; else NULL. */
static inline talp_thread *talp_api_known_thread(void) {
    return TALP_LIKELY(TALP_ACQUIRE(talp_state) == TALP_ON) ? talp_this_thread : NULL;
}

/* For the 64-bit fields of public structs, which cannot say "unmeasured" and show 0. */
static inline int64_t talp_saturated_int64(double value) {
    return value >= 0x1p63 ? INT64_MAX : value > 0 ? (int64_t)value : 0;
}

/* Whether we are preloaded into a program that was built for a DLB whose structs are not those of
 * 3.7. It then warns, once. It brings its own guard. */
bool talp_api_structs_differ(void);

/* Fills the struct from the profile of one node, with its PROCESS_REGIONS. False if the profile
 * has no such region. */
bool talp_api_node_metrics(const talp_profile *node, const char *name, dlb_node_metrics_t *metrics);

#endif
