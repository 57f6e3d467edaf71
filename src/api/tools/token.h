/* A region as a 32-bit number that the application hands back. Any number is safe to look up. */
#ifndef TALP_TOOLS_TOKEN_H
#define TALP_TOOLS_TOKEN_H

#include "src/core/region.h"

/* 0 for NULL. */
uint32_t talp_token_of(talp_region *region);

/* NULL if no region has it. */
talp_region *talp_token_region(uint32_t token);

#endif
