/* What a report says of a run that was merged from saved files. */
#ifndef TALP_OUTPUT_SUMMARY_SAVED_H
#define TALP_OUTPUT_SUMMARY_SAVED_H

#include "output/page.h"
#include "output/report.h"

/* Puts a row of the table CRASHES into words. Without one, a place is a module and an offset. */
typedef struct {
    char *(*name)(const void *context, const talp_row *crash); /* the result is freed */
    const void *context;
} talp_place_namer;

/* Whether the run is incomplete or still running, why each rank saved, where any crashed, which are
 * missing and which MPI call each was in. Nothing for other runs. */
void talp_summary_saved(talp_page *page, const talp_report *report, const talp_place_namer *namer);

/* Whether the run crashed, was cut short, lacks ranks that saved nothing or is still running. */
bool talp_saved_is_unfinished(const talp_profile *profile);

/* How much time the figures of some rank lack against the others' in a region, because they were
 * taken earlier. 0 if that is too little to show in the region's efficiencies. */
double talp_saved_gap_ns(const talp_profile *profile, const char *region);

#endif
