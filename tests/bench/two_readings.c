/* The least that a monitor can do: a preload that reads the cycle counter around each call. Every
 * argument of every MPI is one word. With FOR_FORTRAN it stands in for that binding alone, which
 * may call the other. */
#include "batches.h"
#include "idle.h"
#include "src/base/forwarding.h"

static volatile unsigned long long in_mpi;

#define WRAP(name, next, arity)                                    \
    talp_word next(TALP_PARAMETERS_##arity) __attribute__((weak)); \
    talp_word name(TALP_PARAMETERS_##arity);                       \
    talp_word name(TALP_PARAMETERS_##arity) {                      \
        in_mpi -= cycles();                                        \
        idle();                                                    \
        talp_word result = next(TALP_WORDS_##arity);               \
        in_mpi += cycles();                                        \
        idle();                                                    \
        return result;                                             \
    }
#define IN_C(name, arity) WRAP(MPI_##name, PMPI_##name, arity)
#define IN_FORTRAN(name, arity) WRAP(mpi_##name##_, pmpi_##name##_, arity)

// clang-format off
#ifndef FOR_FORTRAN
IN_C(Comm_rank, 2) IN_C(Test, 3) IN_C(Iprobe, 5) IN_C(Probe, 4) IN_C(Wait, 2) IN_C(Waitall, 3)
IN_C(Send, 6) IN_C(Isend, 7) IN_C(Recv, 7) IN_C(Irecv, 7) IN_C(Startall, 2) IN_C(Sendrecv, 12)
IN_C(Sendrecv_replace, 9) IN_C(Barrier, 1) IN_C(Bcast, 5) IN_C(Reduce, 7) IN_C(Allreduce, 6)
IN_C(Iallreduce, 7) IN_C(Scan, 6) IN_C(Reduce_scatter, 6) IN_C(Gather, 8) IN_C(Scatterv, 9)
IN_C(Allgather, 7) IN_C(Allgatherv, 8) IN_C(Alltoall, 7) IN_C(Alltoallv, 9) IN_C(Ialltoallv, 10)
IN_C(Alltoallw, 9) IN_C(Neighbor_allgather, 7)
#else
IN_FORTRAN(irecv, 8) IN_FORTRAN(isend, 8) IN_FORTRAN(waitall, 4) IN_FORTRAN(sendrecv, 13)
IN_FORTRAN(test, 4) IN_FORTRAN(barrier, 2) IN_FORTRAN(bcast, 6) IN_FORTRAN(allreduce, 7)
IN_FORTRAN(allgatherv, 9) IN_FORTRAN(alltoallv, 10) IN_FORTRAN(test_f08, 4)
#endif
    // clang-format on
