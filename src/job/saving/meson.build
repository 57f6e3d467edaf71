monitor_sources += files('gather.c', 'live_folder.c', 'live_read.c', 'live_serve.c', 'publisher.c',
  'roll.c', 'salvage.c', 'snapshots.c', 'store.c')
intercept_sources += files('single_threaded.c')
