saved_sources = files('file.c', 'merge.c', 'process.c', 'ranges.c')
