/* What a descriptor or a path stands for. Naming does not ask the file system: on a parallel one,
 * even fstat is a message to a server. Safe in a signal handler, and keeps errno. */
#ifndef TALP_IO_NAMES_H
#define TALP_IO_NAMES_H

#include <stdbool.h>

/* Longer names are cut. */
enum { TALP_IO_NAME_SIZE = 512 };

typedef enum {
    TALP_IO_UNKNOWN,  /* not open */
    TALP_IO_NOT_FILE, /* a pipe, a socket, or something in /dev, /proc or /sys */
    TALP_IO_FILE,     /* or a directory */
} talp_io_nature;

/* NULL, or why this process cannot name descriptors at all. */
const char *talp_io_naming_obstacle(void);

/* Whether it is a pipe, a socket or a character device. This is much quicker than naming it, but is
 * only for one that was no file until now: if it is one, its file system is asked. */
bool talp_io_is_still_no_file(int descriptor);

/* True only for a regular file or a folder, but a sandbox may make it false for those too. */
bool talp_io_is_surely_file(int descriptor);

/* Both give an absolute name, or an empty one if it is too long. `base` is as for openat. */
talp_io_nature talp_io_name_descriptor(int descriptor, char name[TALP_IO_NAME_SIZE]);
talp_io_nature talp_io_name_base(int base, char name[TALP_IO_NAME_SIZE]);

/* Adds the path's steps to an absolute name, without those that are empty, "." or "..". */
void talp_io_append_steps(char name[TALP_IO_NAME_SIZE], const char *path);

/* By the absolute name alone. */
talp_io_nature talp_io_nature_of(const char *name);

#endif
