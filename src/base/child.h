/* Runs one of talp's own programs, for work that needs a library or a heap which we must not use
 * inside the application. Their sources are in src/helpers/, and they are installed in
 * libdir/talp/.
 *
 * The application cannot tell: it gets no SIGCHLD, its wait() finds no child, its atfork handlers
 * do not run and its memory is not copied. The program runs without the preload, with all signals
 * blocked, and dies with the calling thread. */
#ifndef TALP_CHILD_H
#define TALP_CHILD_H

#include <stddef.h>

typedef struct {
    /* argv, ended by NULL. The first is the program's name for talp_own_file. */
    const char *const *arguments;
    /* Its stdin, stdout and stderr; -1 gives /dev/null. The caller is suspended meanwhile, so a
     * pipe to the caller would fill up: use a file, as from memfd_create. */
    int descriptors[3];
    /* Then it is killed. */
    int limit_ms;
} talp_child;

enum {
    TALP_CHILD_NOT_STARTED = -1, /* no such program, or no process or memory for it */
    TALP_CHILD_TIMED_OUT = -2,
    TALP_CHILD_KILLED = -3, /* by another signal, as in a crash */
};

/* Waits for the program. Returns its exit status, or one of the above. For guarded code. Safe in
 * a signal handler: it takes no lock and does not use the heap. */
int talp_child_run(const talp_child *child);

/* What a program has written to its stdout. */
typedef struct {
    int result;       /* of talp_child_run */
    const char *text; /* a mapping, which a NUL need not end; NULL if it is empty */
    size_t size;
} talp_child_output;

/* Runs a program with `input` as its stdin, and collects its output. As safe as talp_child_run. */
talp_child_output talp_child_ask(const char *const *arguments, int input, int limit_ms);

/* The next of the NUL-ended texts in it, from `*at` on, or NULL. */
const char *talp_child_next_text(const talp_child_output *output, size_t *at);

void talp_child_output_free(talp_child_output *output);

/* For a warning: what happened to a program with this result other than 0, as in "took too long".
 */
const char *talp_child_failure(int result);

#endif
