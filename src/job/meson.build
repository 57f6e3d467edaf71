monitor_sources += files('claim.c', 'ending.c', 'final_report.c', 'monitor.c', 'output_name.c',
  'publish.c', 'role.c')
intercept_sources += files('asan_options.c', 'dlclose.c', 'weak_references.c')

subdir('saving')
subdir('signals')
