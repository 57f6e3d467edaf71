/* A descriptor that we keep open in the application's process. The application may close it, and
 * give its number to a file of its own. Safe in a signal handler. */
#ifndef TALP_OWN_DESCRIPTOR_H
#define TALP_OWN_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/types.h>

/* Gives a new descriptor a number far from those that programs and shells pick, but below the last
 * quarter of the limit. Returns the new number, or `file` if that is negative or nothing is free.
 */
int talp_descriptor_move_up(int file);

/* Begins as {.number = -1}. */
typedef struct {
    _Atomic int number;
    dev_t device;
    ino_t inode;
    bool is_unlinked;
} talp_own_descriptor;

/* Keeps `file` itself. False, with errno, if it is not open. */
bool talp_own_descriptor_keep(talp_own_descriptor *own, int file);

/* Keeps a copy of `file`, far from the numbers that programs and shells pick. */
void talp_own_descriptor_copy(talp_own_descriptor *own, int file);

/* Whether `file` is open on the same file. */
bool talp_own_descriptor_matches(const talp_own_descriptor *own, int file);

/* Its number, or -1 if it is no longer ours. */
int talp_own_descriptor_get(const talp_own_descriptor *own);

void talp_own_descriptor_close(talp_own_descriptor *own);

#endif
