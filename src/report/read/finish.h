/* Works out what a file implies but does not say, so that runs from any source look alike. */
#ifndef TALP_REPORT_READ_FINISH_H
#define TALP_REPORT_READ_FINISH_H

#include "src/report/run.h"
#include "src/report/support.h"

#define TALP_DLB_REMARK "The efficiencies are as DLB stored them: by its formulas, to two decimals."
#define TALP_NO_OPENMP_REASON "the file has no OpenMP figures"

/* Never changes a value that the file holds. Fails if the run has nothing to report on. */
bool talp_finish_run(talp_run *run, talp_problem *problem);

#endif
