/* Sends itself messages, and finds each after many polls for one that comes only at the end. */
#include <mpi.h>
#include <stdio.h>

enum { MESSAGES = 1999, POLLS = 1000 };

int main(int argc, char **argv) {
    MPI_Request requests[2];
    int found = 0;
    MPI_Init(&argc, &argv);
    MPI_Irecv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD, &requests[0]);
    for (int message = 0; message < MESSAGES; message++) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
        for (int poll = 1; poll <= POLLS; poll++) {
            int flag;
            MPI_Test(&requests[poll / POLLS], &flag, MPI_STATUS_IGNORE);
            found += flag;
        }
    }
    MPI_Send(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    printf("{\"polls\": %d}\n", MESSAGES * POLLS);
    return MPI_Finalize() || found != MESSAGES;
}
