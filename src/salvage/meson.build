monitor_sources += files(
  'background.c', 'live_folder.c', 'live_read.c', 'live_serve.c', 'salvage.c', 'signals.c',
  'snapshots.c', 'store.c', '../api/external.c', '../output_name.c')
