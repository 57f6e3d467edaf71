/* Forwards regions as NVTX ranges. NVTX is a header that loads a profiler's library, so this is
 * that header's side of the protocol, and needs nothing of CUDA. */
#ifndef TALP_CALIPER_NVTX_H
#define TALP_CALIPER_NVTX_H

/* A config begins (+1) or ceases (-1) to need that; under the lock. */
void talp_cali_nvtx_request(int change);

#endif
