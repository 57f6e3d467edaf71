monitor_sources += files(
  'claim.c', 'final_report.c', 'marks.c', 'own_descriptor.c', 'program.c', 'state.c',
  'exports.c', 'guard.c', 'metadata.c', 'standard_error.c',
  'child.c', 'disturbances.c', 'own_files.c', 'private_library.c',
  'affinity.c', 'capture.c', 'clock.c', 'code_location.c', 'cpus.c', 'drops.c', 'figures.c',
  'global.c', 'handle.c', 'lane.c', 'launcher.c', 'listener.c', 'lock.c', 'log.c', 'monitor.c',
  'pair_map.c', 'path.c', 'publish.c', 'region.c', 'role.c', 'settings.c', 'stack.c', 'tally.c',
  'constructs.c', 'team.c', 'team_ledger.c', 'thread.c', 'world.c')
monitor_sources += files('bindings.c', 'dynamic_section.c', 'object_text.c', 'unloads.c')
intercept_sources += files('asan_options.c', 'dlclose.c', 'weak_references.c')

subdir('api')
subdir('caliper')
subdir('counters')
subdir('gpu')
subdir('options')
subdir('placement')
subdir('salvage')
subdir('sampling')
subdir('signals')
subdir('tools')
subdir('trace')
