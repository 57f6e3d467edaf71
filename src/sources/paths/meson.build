monitor_sources += files('calls.c', 'usage.c', 'window.c')
