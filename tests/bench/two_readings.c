/* The least that a monitor can do: a preload that reads the cycle counter around each call. */
#include <mpi.h>

#include "batches.h"

static volatile unsigned long long in_mpi;

#define WRAP(name, parameters, arguments)   \
    int MPI_##name parameters {             \
        in_mpi -= cycles();                 \
        int result = PMPI_##name arguments; \
        in_mpi += cycles();                 \
        return result;                      \
    }

// clang-format off
WRAP(Comm_rank, (MPI_Comm on, int *rank), (on, rank))
WRAP(Test, (MPI_Request *request, int *flag, MPI_Status *status), (request, flag, status))
WRAP(Send, (const void *out, int count, MPI_Datatype type, int to, int tag, MPI_Comm on),
     (out, count, type, to, tag, on))
WRAP(Recv, (void *in, int count, MPI_Datatype type, int from, int tag, MPI_Comm on, MPI_Status *status),
     (in, count, type, from, tag, on, status))
WRAP(Sendrecv, (const void *out, int count, MPI_Datatype type, int to, int tag, void *in, int room,
                MPI_Datatype in_type, int from, int in_tag, MPI_Comm on, MPI_Status *status),
     (out, count, type, to, tag, in, room, in_type, from, in_tag, on, status))
WRAP(Allreduce, (const void *out, void *in, int count, MPI_Datatype type, MPI_Op op, MPI_Comm on),
     (out, in, count, type, op, on))
// clang-format on
