/* Caliper asks MPI programs to call this; talp sees MPI_Init by itself. */
#ifndef TALP_CALIPER_MPI_H
#define TALP_CALIPER_MPI_H

#include "cali.h"

#define cali_mpi_init cali_init

#endif
