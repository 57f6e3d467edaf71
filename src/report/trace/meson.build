trace_sources = files('critical.c', 'figures.c', 'folder.c', 'network.c', 'operations.c', 'queues.c',
  'rank.c', 'reader.c', 'replay.c', 'scout.c', 'show.c', 'timeline.c', 'timeline_command.c')
