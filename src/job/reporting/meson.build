monitor_sources += files('final_report.c', 'publish.c')
