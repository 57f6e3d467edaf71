/* The adapter: turns CUPTI's callbacks into calls.h's events, and its records into device.h's. */
#ifndef TALP_GPU_CUPTI_H
#define TALP_GPU_CUPTI_H

#include <stdbool.h>

/* Once, and never after exit has begun. Returns NULL, or a lasting text with the cause of failure.
 */
const char *talp_cupti_attach(void);

/* Has CUPTI hand over the buffers whose records are all complete. It does not wait for the device.
 * Never call it from within a CUDA call. */
void talp_cupti_flush(void);

/* Takes all that is left, unfinished records too, and stops recording. */
void talp_cupti_stop(void);

/* Waits for the work of the calling thread's context, if it has one. */
void talp_cuda_synchronize(void);

#endif
