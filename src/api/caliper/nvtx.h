/* Forwards regions as NVTX ranges. NVTX is a header that loads a profiler's library, so this is
 * that header's side of the protocol, and needs nothing of CUDA. */
#ifndef TALP_CALIPER_NVTX_H
#define TALP_CALIPER_NVTX_H

#include "src/api/caliper/thread.h"
#include "src/core/path.h"

/* The first call loads the profiler, so call these outside the lock. */
void talp_cali_nvtx_push(talp_cali_thread *own, const talp_path *path);

/* Does nothing if that region was not forwarded. */
void talp_cali_nvtx_pop(talp_cali_thread *own, const talp_path *path);

#endif
