/* Measuring the GPU: when it starts and ends, and what it adds to a region's figures. */
#ifndef TALP_GPU_GPU_H
#define TALP_GPU_GPU_H

#include <stdbool.h>

/* At load time, in guarded code: attaches the back end, unless this may be a shell or helper. */
void talp_gpu_attach_early(void);

/* Measures the GPU from now on, or says why it cannot. For guarded code, while the monitor is
 * starting or on. */
void talp_gpu_switch_on(void);

/* Makes the device times show all work that the back end has complete records of. */
void talp_gpu_update(void);

/* When measuring has ended: takes the last records. Later calls do nothing. */
void talp_gpu_close(void);

/* For the back end. The cause must last. */
void talp_gpu_note_context(void);
void talp_gpu_fail(const char *cause);

/* These are safe in a signal handler. */
bool talp_gpu_is_asked_for(void);
bool talp_gpu_is_measured(void);

#endif
