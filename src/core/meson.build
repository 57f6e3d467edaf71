monitor_sources += files('affinity.c', 'capture.c', 'charges.c', 'chunks.c', 'constructs.c', 'cpus.c', 'delegates.c', 'figures.c',
  'global.c', 'handle.c', 'listener.c', 'metadata.c', 'own_cost.c', 'path.c', 'region.c', 'settings.c',
  'stack.c', 'state.c', 'stretch.c', 'tally.c', 'tally_scope.c', 'team.c', 'team_ledger.c', 'thread.c', 'world.c')
