/* The folder that --talp-trace names. */
#ifndef TALP_REPORT_TRACE_FOLDER_H
#define TALP_REPORT_TRACE_FOLDER_H

#include "saved/file.h"
#include "src/report/trace/replay.h"

/* Whether a path is a folder that holds trace files. */
bool talp_trace_is_at(const char *path);

/* Maps the files of the folder's newest run. Close it either way. */
bool talp_trace_folder_open(talp_trace_run *run, const char *path, talp_problem *problem);
void talp_trace_folder_close(talp_trace_run *run);

/* The figures that the run's processes saved beside their traces, merged; NULL unless all did. */
talp_profile *talp_trace_folder_figures(const talp_trace_run *run, const char *path);

#endif
