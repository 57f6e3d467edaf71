# Drives the real merge with simulated ranks.
simulated_job = files('failing_allocation.c', 'simulated_job.c') + mpi_merge_sources
foreach name : ['merge', 'records', 'window_merge']
  unit_tests += {
    name: {
      'sources': [files('test_' + name + '.c'), simulated_job, planned_runs],
      'link_args': ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc'],
    },
  }
endforeach
unit_tests += {
  'poll_runs': {
    'sources': files('test_poll_runs.c', '../../../mpi/poll_runs.c'),
    'link_whole': monitor_lib,
  },
}
