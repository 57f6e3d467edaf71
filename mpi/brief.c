#include "mpi/brief.h"

#include "mpi/counting.h"
#include "mpi/loader.h"

enum { TIMED_AT_FIRST = 256, UNTIMED_IN_A_ROW = 127, MOST_READINGS = 8 };

bool talp_mpi_is_brief(const talp_mpi_symbol *symbol) {
    if (!talp_mpi_shapes[symbol->function].is_brief || symbol->binding == TALP_MPI_FORTRAN)
        return false;
    talp_mpi_arrival arrival = talp_mpi_arrived;
    /* In MPI itself both names are one function. The PMPI name follows in the table. */
    uint16_t profiling = arrival.symbol + (symbol->binding == TALP_MPI_C);
    talp_mpi_code own =
        talp_mpi_resolve((talp_mpi_arrival){arrival.caller, profiling, arrival.function, 0});
    talp_mpi_arrived = arrival;
    return own == TALP_LOAD(talp_mpi_entries[arrival.symbol].next);
}

/* The time of a call includes that of one reading of the clock. */
void talp_mpi_brief_learn(talp_mpi_tally *tally, talp_ticks ticks) {
    talp_ticks reading = talp_own_cost_of_readings(1, false);
    if (!tally->usual_ticks || ticks < tally->usual_ticks)
        tally->usual_ticks = ticks;
    if (TALP_LOAD(tally->calls) < TIMED_AT_FIRST ||
        ticks > talp_own_cost_of_readings(MOST_READINGS, false))
        return;
    tally->untimed_ticks = tally->usual_ticks > reading ? tally->usual_ticks - reading : 0;
    tally->untimed_left = UNTIMED_IN_A_ROW;
    talp_own_cost_add_untimed(&talp_this_thread->own_cost, UNTIMED_IN_A_ROW);
}
