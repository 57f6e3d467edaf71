/* Where a channel's output goes. */
#ifndef TALP_CALIPER_DESTINATION_H
#define TALP_CALIPER_DESTINATION_H

#include <limits.h>

#include "src/api/caliper/channel.h"

/* False and errno if the name is too long. A stream is stdout, a device or a pipe. */
bool talp_cali_destination(char path[PATH_MAX], bool *is_stream, const talp_cali_channel *channel,
                           const talp_cali_globals *globals, talp_cali_naming naming);

/* Writes the output whole or not at all. False, with a warning, on failure. */
bool talp_cali_deliver(const talp_cali_channel *channel, const talp_cali_globals *globals,
                       talp_cali_naming naming, talp_cali_content *content, const void *context);

#endif
