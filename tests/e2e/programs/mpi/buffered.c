/* Rank 0 leaves 5,000 buffered messages behind it in MPI_Finalize, and prints how often it slept
 * there while rank 1 was still receiving them. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

#include "work.h"

enum { MESSAGES = 5000, BYTES = 8192 };

static int is_finalizing;
static int naps;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                    struct timespec *left) {
    __typeof__(clock_nanosleep) *next = dlsym(RTLD_NEXT, "clock_nanosleep");
    naps += is_finalizing && gettid() == getpid() && access("received", F_OK) != 0;
    return next(clock, flags, time, left);
}

int main(int argc, char **argv) {
    static char message[BYTES];
    static char room[MESSAGES * (BYTES + MPI_BSEND_OVERHEAD)];
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Buffer_attach(room, sizeof room);
    for (int sent = 0; rank == 0 && sent < MESSAGES; sent++)
        MPI_Bsend(message, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) {
        work_ms(200);
        for (int received = 0; received < MESSAGES; received++)
            MPI_Recv(message, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK(fclose(fopen("received", "w")) == 0);
    }
    is_finalizing = 1;
    MPI_Finalize();
    if (rank == 0)
        printf("{\"naps\": %d}\n", naps);
    return 0;
}
