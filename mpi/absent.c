/* In a process without MPI, libraries find our stubs through weak symbols, and call them. */
#include "mpi/handlers.h"
#include "mpi/loader.h"
#include "mpi/missing.h"
#include "mpi/timing.h"

/* MPI_Initialized and MPI_Finalized: without MPI, the answer is no. */
talp_word talp_mpi_on_probe(talp_mpi_arrival arrival, const talp_word *words) {
    int count = talp_mpi_symbols[arrival.symbol].words;
    talp_mpi_code next = talp_mpi_resolve(arrival);
    if (next) {
        /* A module that is loaded late begins with this question. */
        talp_mpi_hide_missing_from(arrival.caller);
        talp_mpi_frame frame;
        talp_mpi_enter(&frame, arrival.caller, arrival.function);
        talp_word result = count == 1 ? ((talp_word(*)(TALP_PARAMETERS_1))next)(words[0])
                                      : ((talp_word(*)(TALP_PARAMETERS_2))next)(words[0], words[1]);
        talp_mpi_leave(&frame);
        return result;
    }
    for (int word = 0; word < count; word++)
        if (words[word])
            *(int *)words[word] = 0;
    return 0;
}
