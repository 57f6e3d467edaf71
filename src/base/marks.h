/* A process shows those below it what it is, by a mapping with a known name. Unlike a variable or
 * a file, that changes nothing for the application and goes with the process. */
#ifndef TALP_MARKS_H
#define TALP_MARKS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    TALP_MARK_APPLICATION = 1,
    TALP_MARK_RANK = 2,
    TALP_MARK_STANDBY = 4, /* it reports, unless a process below it does */
} talp_mark_kind;

void talp_marks_show(talp_mark_kind kind);

/* The kinds that a process shows, or'ed. */
unsigned talp_marks_of(int64_t pid);

/* Tells a process that stands by that this one will report. */
void talp_marks_relieve(int64_t pid);

/* Whether this process has been told so. Safe in a signal handler. */
bool talp_marks_is_relieved(void);

/* Closes the descriptor through which it is told. */
void talp_marks_withdraw_standby(void);

/* In the child of a fork, which has none of the mappings. */
void talp_marks_disown(void);

#endif
