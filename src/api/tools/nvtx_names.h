/* From NVTX's messages and domains to the names of regions. */
#ifndef TALP_TOOLS_NVTX_NAMES_H
#define TALP_TOOLS_NVTX_NAMES_H

#include "src/api/tools/nvtx_abi.h"

/* "DOMAIN:MESSAGE", or the message alone for a NULL domain. It lasts until the thread's next call.
 * NULL if the thread is not measured. */
const char *talp_nvtx_name(const char *domain, int message_type, const void *message);

/* A copy in UTF-8 that lasts, and is the same for the same text: the handle of a domain or of a
 * registered string. NULL, counted as a drop, past a limit or without memory. */
const char *talp_nvtx_keep(int message_type, const void *message);

#endif
