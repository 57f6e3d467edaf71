#include "src/core/listener.h"

#include "src/base/lock.h"

_Atomic(const talp_listener *) talp_listeners;

void talp_listen(talp_listener *listener) {
    talp_lock();
    listener->next = TALP_LOAD(talp_listeners);
    TALP_RELEASE(talp_listeners, listener);
    talp_unlock();
}
