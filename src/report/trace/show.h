/* A replay for people. */
#ifndef TALP_REPORT_TRACE_SHOW_H
#define TALP_REPORT_TRACE_SHOW_H

#include "output/grid.h"
#include "src/report/run.h"

/* Shows nothing for a run without a trace. `limit` is the most rows of each table. */
void talp_show_replay(talp_page *page, const talp_run *run, size_t limit);

#endif
