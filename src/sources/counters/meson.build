monitor_sources += files('counters.c', 'events.c', 'failure.c', 'meter.c', 'papi.c', 'perf_files.c')
