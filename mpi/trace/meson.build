mpi_sources += files('communicators.c', 'operations.c', 'shapes.c')
