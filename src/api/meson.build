monitor_sources += files('collect.c', 'dlb.c', 'regions.c')
