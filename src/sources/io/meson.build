monitor_sources += files('bursts.c', 'calls.c', 'component.c', 'descriptors.c', 'files.c',
  'names.c', 'paths.c', 'streams.c')
intercept_sources += files('dprintf.c', 'wrappers.c')
