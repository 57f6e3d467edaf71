/* A replay for people. */
#ifndef TALP_REPORT_TRACE_SHOW_H
#define TALP_REPORT_TRACE_SHOW_H

#include "src/report/run.h"
#include "src/report/view/view.h"

/* Shows nothing for a run without a trace. `limit` is the most rows of each table. */
void talp_show_replay(talp_view *view, const talp_run *run, size_t limit);

#endif
