/* Fortran calls that go on for a while after their C call, as when the rank loses its CPU there.
 * AS_TOOL builds the tool beneath talp that makes them so. */
#include <mpi.h>

#include "work.h"

typedef void fortran_send(void *, MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Fint *,
                          MPI_Fint *);
typedef void fortran_test(MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Fint *);
extern fortran_send mpi_send_, pmpi_send_;
extern fortran_test mpi_test_, pmpi_test_;

#ifdef AS_TOOL

static void go_on(void) {
    for (double until = now_ms() + 2; now_ms() < until;) {
    }
}

void mpi_send_(void *data, MPI_Fint *count, MPI_Fint *type, MPI_Fint *to, MPI_Fint *tag,
               MPI_Fint *on, MPI_Fint *error) {
    pmpi_send_(data, count, type, to, tag, on, error);
    go_on();
}

void mpi_test_(MPI_Fint *request, MPI_Fint *flag, MPI_Fint *status, MPI_Fint *error) {
    pmpi_test_(request, flag, status, error);
    go_on();
}

#else

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Fint zero = 0;
    MPI_Fint type = MPI_Type_c2f(MPI_INT);
    MPI_Fint on = MPI_Comm_c2f(MPI_COMM_WORLD);
    MPI_Fint status[16];
    MPI_Fint error;
    for (int round = 0; round < 20; round++) {
        MPI_Request request;
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
        MPI_Fint pending = MPI_Request_c2f(request);
        mpi_send_(NULL, &zero, &type, &zero, &zero, &on, &error);
        for (MPI_Fint flag = 0; !flag;)
            mpi_test_(&pending, &flag, status, &error);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}

#endif
