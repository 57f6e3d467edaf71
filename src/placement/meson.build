monitor_sources += files('node.c', 'quota.c', 'threads.c', 'topology.c')
