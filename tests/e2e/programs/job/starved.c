/* One busy rank, beside threads that are ready but hardly get a CPU: talp's, and one of MPI's. */
#define _GNU_SOURCE
#include <dirent.h>
#include <mpi.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

#include "work.h"

static pthread_t helper;
static atomic_bool is_over;

static void *stay_ready(void *unused) {
    while (!is_over)
        sched_yield();
    return unused;
}

/* A thread that starts within an MPI call is MPI's. */
static void start_helper(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    (void)code;
    CHECK(pthread_create(&helper, NULL, stay_ready, NULL) == 0);
}

int main(int argc, char **argv) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    MPI_Init(&argc, &argv);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(start_helper, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Comm_call_errhandler(MPI_COMM_SELF, MPI_ERR_OTHER);

    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(threads));) {
        long id = strtol(entry->d_name, NULL, 10);
        if (id && id != getpid())
            setpriority(PRIO_PROCESS, (id_t)id, 19);
    }
    closedir(threads);
    for (double end = now_ms() + 500; now_ms() < end;) {
    }
    is_over = 1;
    pthread_join(helper, NULL);
    return MPI_Finalize();
}
