options_sources = files('flags.c', 'options.c', 'select.c', 'values.c', 'words.c')
monitor_sources += options_sources
