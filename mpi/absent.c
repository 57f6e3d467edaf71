/* Programs without MPI find our stubs through weak symbols, and call them. */
#include "mpi/handlers.h"
#include "mpi/loader.h"

/* MPI_Initialized and MPI_Finalized: without MPI, the answer is no. */
talp_word talp_mpi_on_probe(talp_mpi_arrival arrival, const talp_word *words) {
    int count = talp_mpi_symbols[arrival.symbol].words;
    if (talp_mpi_resolve(arrival)) {
        talp_mpi_arrived = arrival;
        return count == 1 ? talp_mpi_call_1(words[0]) : talp_mpi_call_2(words[0], words[1]);
    }
    for (int word = 0; word < count; word++)
        if (words[word])
            *(int *)words[word] = 0;
    return 0;
}
