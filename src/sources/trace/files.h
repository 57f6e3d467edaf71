/* This process's two files in the trace's folder: its records, and its figures at the end. The
 * caller holds the buffer's lock. All but the first are safe in a signal handler. */
#ifndef TALP_TRACE_FILES_H
#define TALP_TRACE_FILES_H

#include "saved/file.h"

/* Names the files for a trace that begins now, and removes those of an earlier beginning. */
void talp_trace_files_plan(void);

const char *talp_trace_folder(void);

/* The first call replaces an earlier run's files. Returns 0 or an errno value. */
int talp_trace_append(const void *bytes, size_t size);

bool talp_trace_file_exists(void);

/* Saves the figures, if it can, and closes the records. A later call replaces the figures. */
void talp_trace_files_close(talp_saved_state state);

#endif
