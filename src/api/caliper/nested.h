/* The values of nested attributes, which are regions. They end by attribute and not by name, so
 * each thread remembers which attribute began which. */
#ifndef TALP_CALIPER_NESTED_H
#define TALP_CALIPER_NESTED_H

#include "src/api/caliper/attribute.h"
#include "src/core/thread.h"

void talp_cali_nested_begin(talp_thread *thread, const talp_cali_attribute *attribute,
                            const char *name);

/* Ends the attribute's innermost region; false if it has none. */
bool talp_cali_nested_end(talp_thread *thread, const talp_cali_attribute *attribute);

#endif
