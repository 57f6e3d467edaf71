/* What a report says of a run that was merged from saved files. */
#ifndef TALP_OUTPUT_SUMMARY_SAVED_H
#define TALP_OUTPUT_SUMMARY_SAVED_H

#include "output/page.h"
#include "output/report.h"

/* Takes one sentence, which is not escaped. */
typedef void talp_sentence_sink(void *context, talp_style style, const char *sentence);

/* Whether the run is incomplete or still running, why each rank saved, which are missing and
 * which MPI call each was in. Nothing for other runs. False if memory ran out. */
bool talp_saved_describe(const talp_profile *profile, talp_sentence_sink *say, void *context);

/* Those sentences as a section of the summary. */
void talp_summary_saved(talp_page *page, const talp_report *report);

#endif
