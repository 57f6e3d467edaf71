/* A preload with which a rank of MPICH over UCX naps while it waits. Otherwise it spins through
 * its time slice, on a CPU that the rank which it waits for may need. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { POLLS_PER_NAP = 64, NAP_NS = 100000 };

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*next)(void *);
    static unsigned polls;
    if (!next)
        next = dlsym(RTLD_NEXT, "ucp_worker_progress");
    unsigned events = next(worker);
    if (!events && ++polls % POLLS_PER_NAP == 0) {
        int before = errno;
        /* Not through libc's wrapper, which talp would take for a sleep of the program's. */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NS}, NULL);
        errno = before;
    }
    return events;
}
