/* Ranks with different timers. With an argument, the first is made before MPI_Init. */
#include <mpi.h>
#include <talp.h>

#include "work.h"

static void run_for(const char *name, long ms, int rank) {
    talp_timer *timer = talp_timer_get(name);
    talp_timer_start(timer);
    work_ms(ms);
    talp_timer_stop(timer);
    printf("rank %d %s %.9f\n", rank, name, talp_timer_seconds(timer));
    fflush(stdout);
}

int main(int argc, char **argv) {
    int rank;
    if (argc > 1)
        talp_timer_get("main");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    talp_metadata_set_int("rank", rank);
    /* Rank 2 has no timer at all yet. */
    if (rank < 2)
        run_for("main", 10 + 20 * rank, rank);
    CHECK(talp_timers_print("early.txt") == 0);
    if (rank == 2)
        run_for("main", 5, rank);
    if (rank == 1)
        run_for("output", 5, rank);
    run_for(rank ? "x" : "y", 1 + rank, rank);
    run_for(rank ? "y" : "x", 4 + rank, rank);
    CHECK(talp_timers_print("timers.txt") == 0);
    MPI_Finalize();
    CHECK(talp_timers_print("late.txt") == 0);
    return 0;
}
