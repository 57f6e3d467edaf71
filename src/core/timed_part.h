/* How a source books a thread's time to its TIMED_PART of metrics/parts.def. Call
 * talp_sum_source_slots or talp_listen once before. A source must not nest its own intervals. */
#ifndef TALP_TIMED_PART_H
#define TALP_TIMED_PART_H

#include "src/core/stack.h"
#include "src/core/stretch.h"

/* False while the calling thread's time goes to MPI, the OpenMP runtime or another timed part. */
TALP_HOT_INLINE bool talp_part_may_begin(const talp_thread *thread, talp_part part) {
    const talp_span *slot = thread->ledger.slot;
    unsigned open = talp_ledger_in_mpi(&thread->ledger);
    TALP_EACH_PART(other)
        if (other != part && talp_part_slots[other].serial)
            open |= (unsigned)talp_span_is_open(&slot[talp_part_slots[other].serial]) |
                    talp_span_is_open(&slot[talp_part_slots[other].in_team]);
    return !(open | (unsigned)thread->runtime_depth);
}

/* End it with talp_span_close(the result, talp_stretch_end(thread)). */
TALP_HOT_INLINE talp_span *talp_part_begin(talp_thread *thread, talp_part part) {
    talp_thread_widen(thread);
    talp_slot slot = thread->team ? talp_part_slots[part].in_team : talp_part_slots[part].serial;
    talp_span_open(&thread->ledger.slot[slot], talp_stretch_end(thread));
    return &thread->ledger.slot[slot];
}

#endif
