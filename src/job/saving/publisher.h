/* talp-publish writes the report of a process that must not use its heap, as in a signal handler.
 * Its arguments are the two strings of flags. Its stdin is a file: this order, then what the
 * process would save. */
#ifndef TALP_SAVING_PUBLISHER_H
#define TALP_SAVING_PUBLISHER_H

#include "src/job/saving/gather.h"
#include "src/process/claim.h"

typedef struct {
    talp_destination destination;
    talp_gathering run; /* without ranks, only its tables count */
} talp_publish_order;

/* For guarded code that keeps others out of the store. Safe in a signal handler. */
talp_gathered talp_publish_in_child(const talp_gathering *run);

#endif
