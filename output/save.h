/* Puts a report on disk, in the format that the path's extension names. */
#ifndef TALP_OUTPUT_SAVE_H
#define TALP_OUTPUT_SAVE_H

#include "output/report.h"

typedef void talp_save_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* False if some file could not be written; `warn` has then been told which, and why. It also
 * learns of rows that went to another file than the one named. */
bool talp_report_save(const talp_report *report, const char *path, talp_save_warning *warn);

#endif
