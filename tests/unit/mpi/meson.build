# Drives the real merge with simulated ranks.
simulated_job = files('simulated_job.c') + mpi_merge_sources
unit_tests += {
  'merge': {
    'sources': [files('test_merge.c'), simulated_job, planned_runs],
    'link_args': ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc'],
  },
}
