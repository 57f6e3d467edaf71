monitor_sources += files('node.c', 'threads.c')
