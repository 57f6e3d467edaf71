/* The records of the machine formats: one for each node and each rank that entered it. */
#ifndef TALP_OUTPUT_CALIPER_RECORD_H
#define TALP_OUTPUT_CALIPER_RECORD_H

#include "output/caliper/writers.h"
#include "output/number.h"

#define TALP_CALI_ORDER_HEADING "Node order"

typedef struct {
    size_t node;
    int rank; /* or TALP_CALI_ALL_RANKS */
    bool started;
} talp_cali_record;

/* From an all-zero record, steps through the nodes, and within each through the ranks. */
bool talp_cali_record_next(const talp_cali_report *report, talp_cali_record *record);

/* A column's value with all its digits; empty if it was not measured. */
talp_number talp_cali_record_cell(const talp_cali_report *report, const talp_cali_record *record,
                                  size_t column);

#endif
