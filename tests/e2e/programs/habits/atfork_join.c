/* Stops its worker before a fork, as OpenBLAS does. */
#include <semaphore.h>

#include "habit.h"

static pthread_t worker;
static sem_t ready, stop;
static int has_worker;

static void *serve(void *unused) {
    visit("worker");
#ifdef WITH_MPI
    MPI_Barrier(MPI_COMM_SELF);
#endif
    sem_post(&ready);
    sem_wait(&stop);
    return unused;
}

static void join_worker(void) {
    if (has_worker) {
        sem_post(&stop);
        pthread_join(worker, NULL);
    }
    has_worker = 0;
}

/* Registered before any library's handler, it runs after all of them. */
static void register_first(void) {
    pthread_atfork(join_worker, NULL, NULL);
}
__attribute__((section(".preinit_array"), used)) static void (*first)(void) = register_first;

int main(void) {
    start_mpi();
    work();
    sem_init(&ready, 0, 0);
    sem_init(&stop, 0, 0);
    worker = start_thread(serve, NULL);
    has_worker = 1;
    sem_wait(&ready);
    pid_t child = fork();
    if (child == 0)
        _exit(4);
    printf("child: %d\n", WEXITSTATUS(status_of(child)));
    end_mpi();
    return 0;
}
