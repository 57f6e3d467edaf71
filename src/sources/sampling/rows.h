/* A sampler's counts by name, in a form that merges over ranks. */
#ifndef TALP_SAMPLING_ROWS_H
#define TALP_SAMPLING_ROWS_H

#include "metrics/profile.h"
#include "src/sources/sampling/sampler.h"

/* The tables SAMPLE_NODES and SAMPLES of this process so far, to free; NULL without memory.
 * Under the lock. */
talp_profile *talp_sample_rows(const talp_sampler *sampler, const char *config, int rank);

#endif
