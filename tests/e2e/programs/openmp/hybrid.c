/* Two ranks of two threads with planned work, in units of 100 ms. Each prints, in milliseconds, the
 * region's time as read inside and outside its calls, by how much it was delayed in all, and when
 * it began. */
#include <mpi.h>
#include <omp.h>
#include <string.h>

#include "talp.h"
#include "work.h"

enum { UNIT_MS = 100 };

static _Atomic long delay_us;
static double began_ms;

static void work(int units) {
    delay_us += (long)((work_ms((long)units * UNIT_MS) - units * UNIT_MS) * 1000);
}

/* Rank 0 works 1 alone and then 3 and 1; rank 1 works 2 and 2, and waits. */
static void uneven(int rank) {
    work(rank == 0);
#pragma omp parallel num_threads(2)
    work(rank == 1 ? 2 : omp_get_thread_num() == 0 ? 3 : 1);
    MPI_Barrier(MPI_COMM_WORLD);
}

/* On rank 1 a worker waits 2 in MPI, while its other thread works 2 as both of rank 0's do. */
static void mpi_inside(int rank) {
#pragma omp parallel num_threads(2)
    {
        if (rank == 0 || omp_get_thread_num() == 0)
            work(2);
        else
            delay_us += (long)((now_ms() - began_ms) * 1000);
        if (omp_get_thread_num() == 1)
            MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void threaded_library_once(void) {
#pragma omp parallel num_threads(2)
    CHECK(omp_get_num_threads() == 2);
    work(20);
}

int main(int argc, char **argv) {
    int provided;
    int rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    CHECK(argc == 2 && provided >= MPI_THREAD_SERIALIZED);
    omp_set_dynamic(0);
    MPI_Barrier(MPI_COMM_WORLD);
    double before_ms = now_ms();
    talp_region_begin("case");
    began_ms = now_ms();
    if (strcmp(argv[1], "uneven") == 0)
        uneven(rank);
    else if (strcmp(argv[1], "mpi_inside") == 0)
        mpi_inside(rank);
    else
        threaded_library_once();
    double inside_ms = now_ms() - began_ms;
    talp_region_end("case");
    printf("%f %f %f %f\n", inside_ms, now_ms() - before_ms, (double)delay_us / 1000, began_ms);
    MPI_Finalize();
    return 0;
}
