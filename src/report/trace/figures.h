/* Puts what a replay found into a run. */
#ifndef TALP_REPORT_TRACE_FIGURES_H
#define TALP_REPORT_TRACE_FIGURES_H

#include "src/report/run.h"
#include "src/report/trace/replay.h"

/* Replays the files, and appends their run. `saved` is what the processes measured, or NULL: the
 * trace then gives what figures it can. */
bool talp_trace_add_run(const talp_trace_run *files, const talp_profile *saved, const char *label,
                        talp_runs *runs, talp_problem *problem);

/* The same for a trace's folder. */
bool talp_trace_load(const char *path, talp_runs *runs, talp_problem *problem);

#endif
