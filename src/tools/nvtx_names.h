/* From NVTX's messages and domains to the names of regions. */
#ifndef TALP_TOOLS_NVTX_NAMES_H
#define TALP_TOOLS_NVTX_NAMES_H

#include "src/drops.h"
#include "src/tools/nvtx_abi.h"

/* Room for a name that is a character too long, so that it is refused and not cut. */
typedef struct {
    char text[TALP_MAX_NAME_BYTES + 8];
    size_t length;
} talp_nvtx_buffer;

/* "DOMAIN:MESSAGE", or the message alone for a NULL domain; in the buffer if need be. */
const char *talp_nvtx_name(talp_nvtx_buffer *buffer, const char *domain, int message_type,
                           const void *message);

/* A copy in UTF-8 that lasts, and is the same for the same text: the handle of a domain or of a
 * registered string. NULL, counted as a drop, past a limit or without memory. */
const char *talp_nvtx_keep(int message_type, const void *message);

#endif
