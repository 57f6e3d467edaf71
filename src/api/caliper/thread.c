#include "src/api/caliper/thread.h"

#include <stdlib.h>

#include "src/api/caliper/trace.h"
#include "src/base/lock.h"

TALP_THREAD_LOCAL talp_cali_thread *talp_cali_this_thread;
talp_cali_thread *talp_cali_threads;

static talp_cali_thread *find_or_add(talp_thread *thread) {
    talp_cali_thread *own = talp_cali_threads;
    while (own && own->thread != thread)
        own = own->next;
    if (!own && (own = calloc(1, sizeof *own))) {
        own->thread = thread;
        own->next = talp_cali_threads;
        talp_cali_threads = own;
    }
    return own;
}

talp_cali_thread *talp_cali_thread_adopt(talp_thread *thread) {
    talp_lock();
    talp_cali_thread *own = find_or_add(thread);
    if (own) {
        /* What an earlier thread left does not hold for this one. */
        talp_cali_trace_drain(own);
        own->tid = TALP_LOAD(thread->tid);
        own->nested_count = 0;
        own->nested_overflow = 0;
        own->epoch = 0;
    } else {
        talp_drop(TALP_DROP_MEMORY);
    }
    talp_unlock();
    return talp_cali_this_thread = own;
}
