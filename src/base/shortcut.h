/* While a wrapper has nothing to do, it is one load, one branch and a jump through its shortcut.
 * Safe in a signal handler. */
#ifndef TALP_SHORTCUT_H
#define TALP_SHORTCUT_H

#include <stdbool.h>

#include "src/base/atomics.h"

typedef struct talp_shortcut {
    _Atomic(void *) to;   /* `next` while it is open, else NULL */
    _Atomic(void *) next; /* the function that is wrapped; NULL before the first call */
    _Atomic bool is_listed;
    struct talp_shortcut *earlier;
} talp_shortcut;

/* For a wrapper that has found `is_idle` true, and knows `next`. */
void talp_shortcut_open(talp_shortcut *shortcut, bool (*is_idle)(void));

/* After anything that may make an `is_idle` false. */
void talp_shortcuts_close(void);

#endif
