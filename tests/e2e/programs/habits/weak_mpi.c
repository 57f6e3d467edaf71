/* A serial program that would use MPI if it were there and started. */
#include "habit.h"

/* NOLINTBEGIN(readability-identifier-naming) */
__attribute__((weak)) int MPI_Initialized(int *flag);
__attribute__((weak)) int MPI_Finalized(int *flag);
/* NOLINTEND(readability-identifier-naming) */

int main(void) {
    int started = 0;
    int ended = 0;
    if (MPI_Initialized) {
        started = ended = -1;
        CHECK(MPI_Initialized(&started) == 0 && MPI_Finalized(&ended) == 0);
    }
    work();
    printf("started %d, ended %d\n", started, ended);
    return 0;
}
