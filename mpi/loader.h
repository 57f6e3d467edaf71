/* Finds the application's MPI among the loaded objects, and our plugin for it. Everything here
 * may take the loader's lock, and leaves errno alone. */
#ifndef TALP_MPI_LOADER_H
#define TALP_MPI_LOADER_H

#include <stdbool.h>

#include "mpi/call.h"
#include "mpi/plugin/plugin.h"

/* The next symbol of the arrival's name, which it keeps in its entry; NULL if there is none. It
 * needs the loader only for the first call into a library that the program itself does not link. */
talp_mpi_code talp_mpi_resolve(talp_mpi_arrival arrival);

/* The result of a call with no next symbol: an error, also in ierror if that is the last word. */
talp_word talp_mpi_refuse(unsigned symbol, talp_word last_word);

typedef enum {
    TALP_MPI_ABSENT, /* or a serial stand-in, which has no PMPI names */
    TALP_MPI_LOADED,
    TALP_MPI_RUNNING,
    TALP_MPI_FINALIZED,
} talp_mpi_phase;

/* Asks MPI itself. */
talp_mpi_phase talp_mpi_current_phase(void);

/* Whether the application's calls reach MPI before they could reach us. */
bool talp_mpi_precedes_us(void);

/* Whether we were preloaded or linked into the program itself, before MPI. Loaded with some module,
 * we get that module's calls alone. */
bool talp_mpi_sees_every_caller(void);

/* Loaded and connected to MPI. NULL, after a warning if the monitor is on, if there is none. */
const talp_mpi_plugin *talp_mpi_load_plugin(void);

#endif
