mpi_stubs = custom_target('MPI stubs', input: ['generate.py', 'functions.txt'], output: 'stubs.c',
  command: [find_program('python3'), '@INPUT@', '@OUTPUT@'])

mpi_merge_sources = files('channel.c', 'merge.c', 'records.c', 'window_merge.c')
mpi_sources = files('call.c', 'component.c', 'handlers.c', 'job.c', 'loader.c',
  'meeting.c', 'polls.c', 'sites.c', 'timing.c', 'traced_call.c') + mpi_merge_sources
mpi_sources += files('absent.c', 'blind_spots.c', 'disconnect.c', 'errors.c', 'missing.c',
  'pcontrol.c')
mpi_sources += files('brief.c', 'counters.c', 'counting.c', 'messages.c', 'poll_call.c',
  'poll_runs.c', 'traffic.c', 'waiting.c')
subdir('trace')
intercept_sources += [mpi_sources, mpi_stubs]
library_link_args += '-Wl,--version-script=' + meson.current_source_dir() / 'symbols.map'
library_link_depends += files('symbols.map')

# One plugin for each ABI. The standard's needs no MPI; the others take the header of the first
# compiler wrapper that has them.
mpi_abis = {'standard': 'built in'}
plugin_args = {'standard': ['-DTALP_STANDARD_ABI']}
foreach name : get_option('mpicc')
  wrapper = find_program(name, required: false)
  if not wrapper.found()
    continue
  endif
  probe = run_command(find_program('python3'), files('plugin/probe.py'), wrapper.full_path(),
    check: false)
  found = probe.stdout().strip().split('\n')
  if probe.returncode() != 0
    warning(probe.stderr().strip())
  elif found[0] not in mpi_abis
    mpi_abis += {found[0]: wrapper.full_path()}
    plugin_args += {found[0]: ['-isystem', found[1]]}
  endif
endforeach
foreach abi, args : plugin_args
  shared_module('mpi-' + abi, 'plugin/plugin.c', 'plugin/inspector.c', name_prefix: '',
    c_args: args, include_directories: includes,
    gnu_symbol_visibility: 'hidden', install: true, install_dir: get_option('libdir') / 'talp')
endforeach
if mpi_abis.keys() == ['standard']
  warning('Neither Open MPI nor MPICH found: except on the standard ABI (libmpi_abi), ranks will',
    'merge their figures through files.')
endif
summary(mpi_abis, section: 'MPI plugins')
