#include "src/core/listener.h"

#include "src/base/lock.h"

_Atomic(const talp_listener *) talp_listeners;
_Atomic bool talp_sums_source_slots;

void talp_listen(talp_listener *listener) {
    talp_sum_source_slots();
    talp_lock();
    listener->next = TALP_LOAD(talp_listeners);
    TALP_RELEASE(talp_listeners, listener);
    talp_unlock();
}
