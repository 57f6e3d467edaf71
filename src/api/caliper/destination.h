/* Where a channel's output goes. */
#ifndef TALP_CALIPER_DESTINATION_H
#define TALP_CALIPER_DESTINATION_H

#include <limits.h>
#include <stdio.h>

#include "src/api/caliper/channel.h"

typedef struct {
    const char *usual;     /* without the option output; NULL for a name that no other run has */
    const char *extension; /* of the latter */
    bool needs_extension;  /* any other name gets it too, if it lacks it */
    bool per_process;      /* each rank has an output of its own */
    bool with_pid;         /* before the extension, since the name is taken */
} talp_cali_naming;

/* False and errno if the name is too long. A stream is stdout, a device or a pipe. */
bool talp_cali_destination(char path[PATH_MAX], bool *is_stream, const talp_cali_channel *channel,
                           const talp_cali_globals *globals, talp_cali_naming naming);

/* Returns 0 or an errno value. */
typedef int talp_cali_content(FILE *out, const void *context);

/* Writes the output whole or not at all. False, with a warning, on failure. */
bool talp_cali_deliver(const talp_cali_channel *channel, const talp_cali_globals *globals,
                       talp_cali_naming naming, talp_cali_content *content, const void *context);

#endif
