#include "src/lock.h"

#include <errno.h>
#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int depth;
static int saved_errno;

void talp_lock(void) {
    pthread_mutex_lock(&lock);
    if (depth++ == 0)
        saved_errno = errno;
}

void talp_unlock(void) {
    if (--depth == 0)
        errno = saved_errno;
    pthread_mutex_unlock(&lock);
}

void talp_lock_reset(void) {
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    depth = 0;
}
