/* The shapes of MPI-IO's reads and writes, which follow from their names. */
#ifndef TALP_MPI_TRACE_FILE_SHAPES_H
#define TALP_MPI_TRACE_FILE_SHAPES_H

/* The name of the row in shapes.def that has its shape. Any other function keeps its name. Both are
 * without "MPI_". */
const char *talp_mpi_file_row_name(const char *name);

#endif
