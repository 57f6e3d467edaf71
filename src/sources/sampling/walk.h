/* From a thread's registers to the steps of a sample. Safe in a signal handler. */
#ifndef TALP_SAMPLING_WALK_H
#define TALP_SAMPLING_WALK_H

#include <ucontext.h>

#include "src/sources/sampling/tree.h"

/* Writes the innermost instruction, its function and on request the callers, without talp's own
 * frames. If the walk does not reach the top, the last step is TALP_STEP_LOST, which may be the
 * only one. Returns the number of steps, or 0 if the tree has no room for a module. Changes errno.
 */
size_t talp_sample_walk(talp_sample_tree *tree, const ucontext_t *context, bool with_callers,
                        talp_sample_room *room);

/* Set before the first sample. */
extern _Atomic bool talp_samples_under_valgrind TALP_HIDDEN;

#endif
