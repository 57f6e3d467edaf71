/* The configs that show a profile of regions: runtime-report, hatchet-region-profile and spot. */
#ifndef TALP_CALIPER_PROFILE_H
#define TALP_CALIPER_PROFILE_H

#include "src/caliper/channel.h"

/* The tables that the channel's output needs if it is merged over ranks. */
talp_table_set talp_cali_profile_tables(const talp_cali_channel *channel);

/* Merges the channel's figures, over the job if it asks for that, and writes them. */
void talp_cali_profile_flush(talp_cali_channel *channel);

/* Writes the output from a profile of the whole job if `merged`, otherwise of this process. */
void talp_cali_profile_write(const talp_cali_channel *channel, const talp_profile *profile,
                             bool merged);

#endif
