monitor_sources += files('collect.c', 'dlb.c', 'metadata.c', 'regions.c', '../metadata.c')
