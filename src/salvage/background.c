#include "src/salvage/background.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include "output/saved_process.h"
#include "src/thread.h"

enum { MAX_THREADS = 8 };

typedef struct {
    const char *name;
    void (*run)(void);
} task;

/* Written under the monitor's lock. */
static task tasks[MAX_THREADS];
static int started;
static _Atomic int running;

static void *run_task(void *argument) {
    const task *own = argument;
    talp_thread_set_observer(true);
    pthread_setname_np(pthread_self(), own->name);
    running++;
    own->run();
    running--;
    return NULL;
}

int talp_background_start(const char *name, void (*run)(void)) {
    if (started == MAX_THREADS)
        return EAGAIN;
    tasks[started] = (task){name, run};
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    int error = pthread_create(&thread, NULL, run_task, &tasks[started]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!error) {
        started++;
        pthread_detach(thread);
    }
    return error;
}

bool talp_background_goes_on(void) {
    talp_process_status status;
    return !talp_process_read(getpid(), &status) || status.live_threads > running;
}

int64_t talp_monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * (int64_t)TALP_SECOND_NS + now.tv_nsec;
}

void talp_sleep_until(int64_t monotonic_ns) {
    struct timespec until = {monotonic_ns / TALP_SECOND_NS, monotonic_ns % TALP_SECOND_NS};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
        continue;
}
