/* Writing to a file descriptor from inside someone else's process. */
#ifndef TALP_OUTPUT_DESCRIPTOR_H
#define TALP_OUTPUT_DESCRIPTOR_H

#include <stdbool.h>
#include <stddef.h>

/* How long we wait for another process: a FIFO's reader, or the holder of a lock. */
enum { TALP_PATIENCE_S = 10 };

/* Writes every byte, in one call if the descriptor takes it; false and errno otherwise. Raises
 * neither SIGPIPE nor SIGXFSZ. A non-blocking descriptor that stays full gives ETIMEDOUT. */
bool talp_write_all(int fd, const void *bytes, size_t size);

/* Sleeps before another try, counting in `*naps`, which starts at 0. False once patience is up. */
bool talp_nap(int *naps);

#endif
