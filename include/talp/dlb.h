/* The general calls of DLB that a program needs for TALP. talp does no load balancing. */
#ifndef TALP_DLB_H
#define TALP_DLB_H

#include <stdbool.h>
#include <stddef.h>

#include "dlb_errors.h"
#include "dlb_types.h"

/* The release of DLB whose structs these headers have. */
#define DLB_VERSION 0x30700

#ifdef __cplusplus
extern "C" {
#endif

/* Optional. Applies `dlb_args`, which may be NULL, and then DLB_ARGS; `ncpus` and `mask` are not
 * used. DLB_ERR_INIT after another DLB_Init or a monitored MPI_Init; DLB_ERR_NOCOMP once the
 * process has reported. */
int DLB_Init(int ncpus, const_dlb_cpu_set_t mask, const char *dlb_args);

/* Optional. Ends measuring and writes the report; under MPI, MPI_Finalize writes it.
 * DLB_NOUPDT if there was nothing to end. */
int DLB_Finalize(void);

/* A constant string, "NAME (code): text". */
const char *DLB_Strerror(int errnum);

/* Gives DLB_VERSION's three numbers. Any pointer may be NULL. */
int DLB_GetVersion(int *major, int *minor, int *patch);

/* An observer thread is not measured, and its Start, Stop and Update give DLB_ERR_PERM. */
int DLB_SetObserverRole(bool thread_is_observer);

#ifdef __cplusplus
}
#endif

#endif
