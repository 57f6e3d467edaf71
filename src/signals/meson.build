monitor_sources += files(
  'actions.c', 'death.c', 'in_handler.c', 'libc.c', 'overflow.c', 'trampolines.c')
intercept_sources += files('exit_wrappers.c', 'signal_wrappers.c')
