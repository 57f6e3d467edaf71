/* What Linux counts of memory and I/O anyway. No descriptor stays open. These run at each event,
 * unguarded: they leave errno alone and are no cancellation points. */
#ifndef TALP_CALIPER_KERNEL_H
#define TALP_CALIPER_KERNEL_H

#include <stdint.h>

typedef struct {
    int64_t read;
    int64_t written;
} talp_cali_io;

typedef struct {
    int64_t resident;
    int64_t peak; /* since the program was started */
} talp_cali_memory;

typedef struct {
    char bytes[8192];
} talp_cali_proc_text;

/* `*room` is the calling thread's, and is allocated if it is NULL.
 * Both give bytes. They return how many bytes they read themselves, which the thread's next
 * reading of I/O includes; or 0, with a warning, if the kernel does not tell. */
int64_t talp_cali_thread_io(talp_cali_proc_text **room, talp_cali_io *io);
int64_t talp_cali_process_memory(talp_cali_proc_text **room, talp_cali_memory *memory);

#endif
