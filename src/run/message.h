/* talp-run's messages. Every rank runs talp-run, and the job should say each thing once. */
#ifndef TALP_RUN_MESSAGE_H
#define TALP_RUN_MESSAGE_H

#include <stdbool.h>

enum { RUN_BAD_USAGE = 2, RUN_CANNOT_EXECUTE = 126, RUN_NOT_FOUND = 127 };

/* Whether no earlier rank is known to have this command line. */
bool run_is_first_rank(void);

__attribute__((format(printf, 1, 2))) void run_warn(const char *format, ...);

/* Exits, with one message for the job or, where ranks may differ, one for each node. */
__attribute__((format(printf, 2, 3), noreturn)) void run_fail(int status, const char *format, ...);

/* A new string. Ends the program if there is no memory. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *run_format(const char *format, ...);

/* Replaces `*text`, which run_format made or which is NULL, by a longer one. */
void run_append(char **text, const char *separator, const char *addition);

#endif
