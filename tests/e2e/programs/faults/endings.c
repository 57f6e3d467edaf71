/* Enters the region "phase", then ends as argv[1] says. Its malloc aborts once a signal handler has
 * begun, as one that was interrupted might hang. With MPI if built with it. */
#include <signal.h>
#include <sys/wait.h>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#include "talp.h"
#include "tell.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t nmemb, size_t size);
void *__libc_realloc(void *ptr, size_t size);

static volatile sig_atomic_t heap_is_barred;

void *malloc(size_t size) {
    if (heap_is_barred)
        abort();
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
    if (heap_is_barred)
        abort();
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
    if (heap_is_barred)
        abort();
    return __libc_realloc(ptr, size);
}

static const char *ending;

static void end(int number) {
    (void)number;
#ifdef WITH_MPI
    MPI_Finalize(); /* NOLINT(bugprone-signal-handler): this is what is tested */
    _exit(0);
#endif
    heap_is_barred = 1;
    if (is(ending, "handler-exit")) /* NOLINT(bugprone-signal-handler) */
        exit(5);                    /* NOLINT(bugprone-signal-handler) */
    _exit(5);
}

int main(int argc, char **argv) {
    int status = 0;
    ending = argv[1];
    if (is(ending, "measure-fork-init"))
        talp_region_begin("before");
    if (strstr(ending, "fork-init") && fork() != 0)
        return wait(&status) < 0 || status;
    int rank = 0;
#ifdef WITH_MPI
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
    talp_region_begin("phase");
    work_ms(20);
    talp_region_end("phase");
    if (is(ending, "_exit"))
        end(0);
    if (is(ending, "daemon"))
        CHECK(daemon(1, 1) == 0);
    if (is(ending, "exec") && argc > 2)
        execv(argv[2], argv + 2);
    if (strstr(ending, "handler") && (rank == 0 || is(ending, "handlers"))) {
        signal(SIGALRM, end);
        raise(SIGALRM);
    }
#ifdef WITH_MPI
    MPI_Finalize();
#endif
    return 0;
}
