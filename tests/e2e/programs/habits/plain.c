/* Has no habit itself: its row builds or starts it in a special way. */
#include "habit.h"

int main(void) {
    start_mpi();
    work();
    puts("done");
    end_mpi();
    return 0;
}
