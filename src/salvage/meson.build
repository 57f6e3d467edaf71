monitor_sources += files(
  'background.c', 'salvage.c', 'signals.c', 'snapshots.c', 'store.c')
