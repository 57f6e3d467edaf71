/* Measuring the GPU: when it starts and ends, and what it adds to a region's figures. */
#ifndef TALP_GPU_GPU_H
#define TALP_GPU_GPU_H

#include "src/core/figures.h"

/* At load time, in guarded code: attaches to CUDA, unless the process may be a bystander. */
void talp_gpu_attach_early(void);

/* Measures the GPU from now on, or says why it cannot. For guarded code, while the monitor is
 * starting or on. */
void talp_gpu_switch_on(void);

/* Makes the device times show all work that CUPTI has whole records of. */
void talp_gpu_update(void);

/* When measuring has ended: takes the last records. Later calls do nothing. */
void talp_gpu_close(void);

/* What the adapter learns. The cause must last. */
void talp_gpu_note_context(void);
void talp_gpu_fail(const char *cause);

/* These are safe in a signal handler. */
bool talp_gpu_is_asked_for(void);
bool talp_gpu_is_measured(void);

/* The GPU fields of the row for a talp_region or talp_path, which has its host times. */
void talp_gpu_fill_row(const void *owner, const talp_figures *figures, talp_row *row);

#endif
