/* Output files that are whole or untouched:
 *
 *     talp_file file;
 *     if (talp_file_open(&file, path)) {
 *         fputs(text, file.stream);
 *         talp_file_commit(&file);
 *     }
 *     if (file.error)
 *         complain(path, talp_file_cause(file.error));
 *
 * Missing folders are made, and symbolic links are followed and kept. What is no regular file (a
 * FIFO, /dev/stdout) is written to directly, under the promises of talp_write_all. */
#ifndef TALP_OUTPUT_FILE_H
#define TALP_OUTPUT_FILE_H

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/types.h>

/* For one thread, and not to be moved while it is open. */
typedef struct {
    FILE *stream;
    int error; /* the first errno value; set it to make talp_file_commit give the file up */

    bool skips_sync; /* set it if the commit need not wait for the disk */

    int fd;
    char *buffer; /* of the stream, or NULL */
    bool locked;
    off_t kept_size;          /* of a regular file that is appended to, or -1 */
    char target[PATH_MAX];    /* where the links lead */
    char temporary[PATH_MAX]; /* renamed to the target at the end, or empty */
} talp_file;

/* For replacing the file, which keeps its permissions; a new one follows the umask. */
bool talp_file_open(talp_file *file, const char *path);

/* For a folder that others write to: no link is followed, and the file has this mode whatever the
 * umask. */
bool talp_file_open_shared(talp_file *file, const char *path, mode_t mode);

/* For adding to the file. A regular one is locked until the commit, and its first `kept_size`
 * bytes can be read through `fd`. */
bool talp_file_open_append(talp_file *file, const char *path);

/* Closes an open file. After any failure a regular file is as it was, and the result is false. */
bool talp_file_commit(talp_file *file);

/* An error in words, including those of waiting in vain. */
const char *talp_file_cause(int error);

/* Makes the folders that lead to a path's last part; false and errno otherwise. */
bool talp_make_parents(const char *path);

#endif
