/* talp: mark regions of a program, and get their POP efficiencies.
 *
 * Calls return DLB_SUCCESS (0), a positive code if there was nothing to do, or a negative code of
 * dlb_errors.h. While monitoring is off or has ended, that is DLB_ERR_NOTALP. Any thread may call;
 * a region is stopped by the thread that started it. No call is collective unless it says so.
 *
 * With TALP_DISABLE defined, every call here compiles to nothing and needs no library. */
#ifndef TALP_H
#define TALP_H

#include <stddef.h>
#include <stdint.h>

#include "dlb_errors.h"
#include "dlb_types.h"

#define DLB_GLOBAL_REGION_NAME "Global"

/* Stand-ins for a handle: the region that spans the run, and this thread's innermost open one. */
#define DLB_GLOBAL_REGION NULL
#ifdef __cplusplus
#define DLB_LAST_OPEN_REGION (reinterpret_cast<dlb_monitor_t *>(1))
extern "C" {
#else
#define DLB_LAST_OPEN_REGION ((dlb_monitor_t *)1)
#endif

/* Finds or makes the region of this name, which is copied. NULL or "" makes a new anonymous one.
 * "global", in any case, gives Global's handle, and "all" gives NULL. Otherwise the result is
 * never NULL, even while monitoring is off, and is readable until the process exits. */
dlb_monitor_t *dlb_monitoring_region_register(const char *name);

/* DLB_NOUPDT if it is open already or deselected; DLB_ERR_NOMEM past a limit. */
int dlb_monitoring_region_start(dlb_monitor_t *handle);

/* Regions may overlap. DLB_NOUPDT if it is not open; DLB_ERR_NOENT for DLB_LAST_OPEN_REGION when
 * none is. Stopping Global affects its handle, and not the report. */
int dlb_monitoring_region_stop(dlb_monitor_t *handle);

/* Stops it and zeroes its figures. The region tree, and Global in the report, keep theirs. */
int dlb_monitoring_region_reset(dlb_monitor_t *handle);

/* Prints this process's figures for it on stderr. */
int dlb_monitoring_region_report(const dlb_monitor_t *handle);

/* Enter and leave a region by name, with no handle. The name is copied, and its buffer may be
 * reused. A function may enter its own region recursively. talp_region_end gives DLB_ERR_NOENT if
 * this thread has no open region of that name. */
int talp_region_begin(const char *name);
int talp_region_end(const char *name);

/* The same for a caller that cannot keep the name until the end. talp_region_enter gives the
 * region's handle, which is current after talp_region_leave, or NULL if this entry is not measured,
 * which talp_region_leave accepts. */
dlb_monitor_t *talp_region_enter(const char *name);
int talp_region_leave(dlb_monitor_t *entered);

/* The same without a handle to keep current, which is faster. The guards of talp.hpp use these. */
typedef struct talp_scope talp_scope;
talp_scope *talp_scope_begin(const char *name);
int talp_scope_end(talp_scope *scope);

/* Gives the region of this name a colour for timelines: 0xRRGGBB, or 0xAARRGGBB. */
int talp_region_set_colour(const char *name, uint32_t colour);

/* Stop and restart all measurement of this process, on all its threads: the time and the calls in
 * between count nowhere. Pauses do not nest; DLB_NOUPDT if it was so already. */
int talp_measurement_pause(void);
int talp_measurement_resume(void);

/* Describe the run: the reports and the timers' heading show these. Texts are copied, a name that
 * is set again gets the new value, and the lowest rank that has a name gives its value. They are
 * kept even while monitoring is off. DLB_ERR_NOENT for NULL; DLB_ERR_NOMEM past a limit. */
int talp_metadata_set(const char *name, const char *value);
int talp_metadata_set_int(const char *name, int64_t value);
int talp_metadata_set_double(const char *name, double value);

/* A timer is the region of its name, read as wall time. Timer calls given NULL answer
 * DLB_ERR_NOENT. */
typedef struct talp_timer talp_timer;

/* Finds or makes it, and starts measuring even without DLB_ARGS; no report is written then. It is
 * valid until the process exits. NULL for a NULL name, and past a limit. */
talp_timer *talp_timer_get(const char *name);

/* DLB_NOUPDT if it is running already, or is not running. */
int talp_timer_start(talp_timer *timer);
int talp_timer_stop(talp_timer *timer);

/* Stops it and forgets its time. Unless timers are set aside, this resets its region. */
int talp_timer_clear(talp_timer *timer);

/* Its time on this process, up to now if it is running. NaN if it is NULL or deselected. */
double talp_timer_seconds(talp_timer *timer);

/* Begins a sub-phase in which every timer is stopped and at zero, and ends it: the timers are then
 * as before, and those that were running have run on. Sub-phases nest, and count in the report.
 * No other thread may use timers meanwhile. Restoring gives DLB_NOUPDT outside a sub-phase. */
int talp_timers_set_aside(void);
int talp_timers_restore(void);

/* Collective over all ranks, which may have different timers. Rank 0 writes the metadata and each
 * timer's wall time, as max, avg and min over the ranks that have it, to stdout for NULL or else
 * over this file. DLB_ERR_UNKNOWN, with a warning, where that failed. */
int talp_timers_print(const char *path);

#ifdef __cplusplus
}
#endif

#ifdef TALP_DISABLE
#include "talp_disabled.h"
#endif

#endif
