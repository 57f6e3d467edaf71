/* talp-report timeline: a trace as Chrome's trace events, which Perfetto shows. */
#ifndef TALP_REPORT_TRACE_TIMELINE_H
#define TALP_REPORT_TRACE_TIMELINE_H

#include <stdio.h>

#include "src/report/trace/replay.h"

/* Writes what lies between two times, in ns, as it replays. After a failure the JSON is cut. */
bool talp_timeline_write(FILE *out, const talp_trace_run *run, double from, double to,
                         talp_problem *problem);

/* The whole command, given the words from "timeline" on; returns the exit status. */
int talp_timeline_main(int argc, char **argv);

#endif
