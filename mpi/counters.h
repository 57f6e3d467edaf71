/* count_arguments.h as a function for each row of shapes.def. */
#ifndef TALP_MPI_COUNTERS_H
#define TALP_MPI_COUNTERS_H

#include "mpi/table.h"

/* For a symbol of the C binding, once there are shapes. */
talp_mpi_counter *talp_mpi_counter_for(const talp_mpi_symbol *symbol);

/* The counter of all symbols once a listener wants messages. */
talp_mpi_counter talp_mpi_count_and_announce;

#endif
