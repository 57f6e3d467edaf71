/* The calls that need more than timing; functions.txt names the handler of each. Each gets
 * the words of the binding that was called, makes the real call and returns its result. */
#ifndef TALP_MPI_HANDLERS_H
#define TALP_MPI_HANDLERS_H

#include <stdarg.h>

#include "mpi/call.h"

typedef talp_word talp_mpi_handler(talp_mpi_arrival arrival, const talp_word *words);

TALP_HIDDEN talp_mpi_handler talp_mpi_on_init;
TALP_HIDDEN talp_mpi_handler talp_mpi_on_session_init;
TALP_HIDDEN talp_mpi_handler talp_mpi_on_finalize;
TALP_HIDDEN talp_mpi_handler talp_mpi_on_abort;
TALP_HIDDEN talp_mpi_handler talp_mpi_on_probe;

TALP_HIDDEN talp_word talp_mpi_on_pcontrol(talp_mpi_arrival arrival, talp_word first, va_list rest);

#endif
