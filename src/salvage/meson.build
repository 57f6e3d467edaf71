monitor_sources += files(
  'background.c', 'gather.c', 'live_folder.c', 'live_read.c', 'live_serve.c', 'salvage.c',
  'publisher.c', 'node_roll.c', 'roll.c', 'snapshots.c', 'store.c', '../api/external.c', '../ending.c', '../output_name.c')
intercept_sources += files('single_threaded.c')
