// An MPI call in a function that is inlined into a member of a class template, and one in a lambda.
#ifndef OMPI_SKIP_MPICXX
#define OMPI_SKIP_MPICXX
#endif
#include <mpi.h>

namespace grid {

__attribute__((always_inline)) inline int meet() {
    return MPI_Barrier(MPI_COMM_WORLD); /* inner */
}

template <typename Cell> struct Solver {
    __attribute__((noinline)) Cell step(Cell cell) const {
        return cell + meet(); /* outer */
    }
};

} // namespace grid

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    auto count = [&]() __attribute__((noinline)) {
        return argc + MPI_Comm_size(MPI_COMM_WORLD, &argc); /* lambda */
    };
    long result = grid::Solver<long>().step(count());
    MPI_Finalize();
    return result > 0 ? 0 : 1;
}
