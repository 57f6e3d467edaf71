/* Finds the CUDA driver and a CUPTI that we can read. */
#ifndef TALP_GPU_CUPTI_LOAD_H
#define TALP_GPU_CUPTI_LOAD_H

#include "src/sources/gpu/cupti_abi.h"

/* Loads both for good, without initialising CUDA: the application may yet fork, or choose its
 * devices. Returns NULL, or a lasting text with the cause of failure. Call it once. */
const char *talp_cupti_load(talp_cuda_functions *cuda, talp_cupti_functions *cupti);

#endif
