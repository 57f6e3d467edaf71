# Programs and tests use these without the rest.
launcher_sources = files('launcher.c', 'program.c')
private_library_sources = files('own_descriptor.c', 'private_library.c')
unwinder_sources = files('cfi.c', 'cfi_cache.c', 'loaded_code.c', 'readable.c', 'unwind.c')

monitor_sources += launcher_sources + private_library_sources + unwinder_sources
monitor_sources += files('background.c', 'bindings.c', 'child.c', 'clock.c', 'code_location.c',
  'cpu_clock.c', 'drops.c', 'exports.c', 'guard.c', 'lock.c', 'log.c', 'object_text.c', 'objects.c',
  'own_files.c', 'pair_map.c', 'shortcut.c', 'standard_error.c')
