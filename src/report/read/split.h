/* A run's records of several types go to the CSVs BASE-pop.csv, BASE-node.csv and so on. */
#ifndef TALP_REPORT_READ_SPLIT_H
#define TALP_REPORT_READ_SPLIT_H

#include "src/report/run.h"

/* The path to free of the file for `table` in the split set that `path` belongs to, whether it
 * exists or not. NULL if the path has no such name. */
char *talp_split_sibling(const char *path, talp_table_id table);

/* Gives each run the records of its counterpart in another file of the set. If the two files do
 * not hold the same runs, it warns of that instead. */
void talp_split_join(talp_runs *runs, const talp_runs *sibling);

#endif
