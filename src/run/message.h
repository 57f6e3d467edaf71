/* talp-run's messages. Every rank runs talp-run, and the job should say each thing once. */
#ifndef TALP_RUN_MESSAGE_H
#define TALP_RUN_MESSAGE_H

#include <stdbool.h>

enum { RUN_BAD_USAGE = 2, RUN_CANNOT_EXECUTE = 126, RUN_NOT_FOUND = 127 };

/* What a message is about, and so which ranks would say the same. */
typedef enum { ABOUT_COMMAND_LINE, ABOUT_THIS_NODE } run_subject;

/* Whether this process is the one to speak. */
bool run_speaks(run_subject subject);

__attribute__((format(printf, 2, 3))) void run_say(run_subject subject, const char *format, ...);

__attribute__((format(printf, 3, 4), noreturn)) void run_fail(int status, run_subject subject,
                                                              const char *format, ...);

/* A new string. Ends the program if there is no memory. */
__attribute__((format(printf, 1, 2), returns_nonnull)) char *run_format(const char *format, ...);

/* Replaces `*text`, which run_format made or which is NULL, by a longer one. */
void run_append(char **text, const char *separator, const char *addition);

#endif
