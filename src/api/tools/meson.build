monitor_sources += files('kokkos.c', 'nesting.c', 'nvtx.c', 'nvtx_names.c', 'token.c')
