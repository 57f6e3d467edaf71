#ifndef TALP_OMPT_TOOL_H
#define TALP_OMPT_TOOL_H

#include "ompt/objects.h"

bool talp_ompt_is_attached(void);

/* Why a loaded runtime of LLVM's kind would not be reporting to us, or NULL if it would. */
const char *talp_ompt_obstacle(const talp_omp_object *runtime);

#endif
