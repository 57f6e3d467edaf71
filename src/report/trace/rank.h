/* One rank's part in a replay: its time (rank.c), and its operations (operations.c). */
#ifndef TALP_REPORT_TRACE_RANK_H
#define TALP_REPORT_TRACE_RANK_H

#include "src/report/trace/replay.h"

void talp_rank_open(talp_replayed_rank *rank, const talp_trace_file *file, talp_problem *problem);
void talp_rank_free(talp_replayed_rank *rank);

/* Replays records until the rank blocks or ends, or has done `count`. False for a damaged file. */
bool talp_rank_advance(talp_replayed_rank *rank, int count);

/* For a record of a communicator, an operation or a request. False if it makes no sense. */
bool talp_rank_operate(talp_replayed_rank *rank, const talp_trace_record *record);

/* Ends the wait for `blocked_on`. If that is not ready, the call keeps its measured time. */
void talp_rank_unblock(talp_replayed_rank *rank);

size_t talp_rank_request_size(void);

#endif
