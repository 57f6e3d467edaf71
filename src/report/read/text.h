/* From the contents of one file to finished runs. */
#ifndef TALP_REPORT_READ_TEXT_H
#define TALP_REPORT_READ_TEXT_H

#include "src/report/read/input.h"

/* talp_read_json or talp_read_csv, as the text has it. */
bool talp_read_text(talp_input *input, talp_runs *runs);

/* Finishes the runs that were found in one file, and moves them to the list. */
bool talp_keep_runs(talp_runs *found, const char *path, talp_runs *runs, talp_problem *problem);

/* Both steps, for a text with no file beside it. Appends at least one run, or fails. */
bool talp_load_text(talp_input *input, talp_runs *runs);

/* Appends the run that saved files were merged into. */
void talp_runs_take_saved(talp_runs *runs, talp_profile *merged, const char *label);

#endif
