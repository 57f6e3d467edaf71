monitor_sources += files('claim.c', 'markers.c', 'output_name.c', 'role.c')
