#include "src/base/lock.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

/* Its owner does not exist in the child. No handler takes it before the fork: another library's
 * handler may be waiting for a thread that needs it. */
static void reset(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor(101))) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, reset);
}

void talp_lock(void) {
    pthread_mutex_lock(&lock);
}

void talp_unlock(void) {
    pthread_mutex_unlock(&lock);
}
