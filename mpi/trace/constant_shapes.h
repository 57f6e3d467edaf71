/* Each row of shapes.def as a function, for code that is compiled for one shape. */
#ifndef TALP_MPI_TRACE_CONSTANT_SHAPES_H
#define TALP_MPI_TRACE_CONSTANT_SHAPES_H

#include "mpi/trace/shapes.h"

#define SINGLE(name, ...)                                                       \
    TALP_HOT_INLINE talp_mpi_shape talp_shape_of_##name(talp_trace_mode mode) { \
        const talp_mpi_shape shape = {__VA_ARGS__};                             \
        return mode ? talp_mpi_twin_of(shape, mode) : shape;                    \
    }
#define FAMILY SINGLE
#include "mpi/trace/shapes.def"

/* A pointer that holds within the enclosing block. */
#define TALP_CONSTANT_SHAPE(name, mode) \
    ((talp_mpi_shape[]){talp_shape_of_##name(TALP_TRACE_##mode)})

#endif
