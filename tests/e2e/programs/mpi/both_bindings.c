/* Waits and polls from Fortran, each followed at once by the same call from C. Open MPI's binding
 * makes no C call for an empty list of requests. Prints how often it made each. */
#include <mpi.h>

#include "work.h"

/* After so many, no window is being recorded. */
enum { EARLIER_CALLS = 600000, ROUNDS = 2000, POLLS = 20 };

void mpi_waitall_(MPI_Fint *count, MPI_Fint *requests, MPI_Fint *statuses, MPI_Fint *error);
void mpi_testall_(MPI_Fint *count, MPI_Fint *requests, MPI_Fint *flag, MPI_Fint *statuses,
                  MPI_Fint *error);

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Request pending;
    MPI_Request none = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &pending);
    for (int call = 0; call < EARLIER_CALLS; call++)
        MPI_Bcast(&argc, 1, MPI_INT, 0, MPI_COMM_WORLD);
    /* Polls go untimed only after the thread's first sample. */
    for (clock_t until = clock() + CLOCKS_PER_SEC / 30; clock() < until;) {
    }
    MPI_Fint f_pending = MPI_Request_c2f(pending);
    MPI_Fint f_none = MPI_Request_c2f(none);
    MPI_Fint f_status[16];
    MPI_Fint flag;
    MPI_Fint error;
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Fint count = round % 2;
        mpi_waitall_(&count, &f_none, f_status, &error);
        MPI_Waitall(1, &none, &status);
        for (int poll = 1; poll <= POLLS; poll++) {
            MPI_Fint polled = poll < POLLS || count;
            mpi_testall_(&polled, &f_pending, &flag, f_status, &error);
        }
        MPI_Testall(1, &pending, &flag, &status);
    }
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
    MPI_Wait(&pending, &status);
    printf("{\"waits\": %d, \"polls\": %d}\n", 2 * ROUNDS, ROUNDS * (POLLS + 1));
    return MPI_Finalize();
}
