/* The configs that sample: hatchet-sample-profile and sample-report. */
#ifndef TALP_CALIPER_SAMPLES_H
#define TALP_CALIPER_SAMPLES_H

#include "metrics/wire.h"
#include "src/api/caliper/channel.h"

/* These three run under the lock, and need no running monitor. */
bool talp_cali_samples_start(talp_cali_channel *channel);
void talp_cali_samples_stop(talp_cali_channel *channel);
void talp_cali_samples_free(talp_cali_channel *channel);

/* Whether this process has done enough to be taken for the application, and not for a command that
 * merely inherited the environment. For one that has used no MPI, OpenMP or region. */
bool talp_cali_samples_are_of_application(void);

/* Gives the samples so far their names, for talp_cali_samples_capture. */
void talp_cali_samples_name(talp_cali_channel *channel);

/* Adds the rows that were last named. Safe in a signal handler. */
void talp_cali_samples_capture(talp_encoder *encoder, const talp_cali_channel *channel);

/* Like their namesakes in profile.h. */
talp_table_set talp_cali_samples_tables(const talp_cali_channel *channel);
void talp_cali_samples_flush(talp_cali_channel *channel);
void talp_cali_samples_write(const talp_cali_channel *channel, const talp_profile *profile,
                             bool merged);

#endif
