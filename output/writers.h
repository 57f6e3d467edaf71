/* A report in each file format; doc/formats.md gives the layouts.
 * Each returns false if rows could not be had; see talp_report_failure.
 * Errors in writing are left in the stream. */
#ifndef TALP_OUTPUT_WRITERS_H
#define TALP_OUTPUT_WRITERS_H

#include <stdio.h>

#include "output/report.h"

/* These hold the record types that the report asks for. */
bool talp_write_text(FILE *out, const talp_report *report);
bool talp_write_json(FILE *out, const talp_report *report);
bool talp_write_xml(FILE *out, const talp_report *report);

/* The text file's blocks for the report's record types, without its first lines. */
bool talp_write_text_records(FILE *out, const talp_report *report);

/* The block of one region on one process, whose row of the table PROCESSES is `process`. */
void talp_write_text_process(FILE *out, const talp_row *row, const talp_row *process);

/* A CSV holds one table. REGIONS gives the pop records, PROCESSES the node records and
 * PROCESS_REGIONS the process records. `newline` ends each line. */
void talp_write_csv_header(FILE *out, talp_table_id table, const char *newline);
bool talp_write_csv_rows(FILE *out, const talp_report *report, talp_table_id table,
                         const char *newline);

/* The pop rows; `with_replay` adds what a trace's replay gives, after the frozen columns. */
bool talp_write_csv_regions(FILE *out, const talp_report *report, bool header, bool with_replay);

#endif
