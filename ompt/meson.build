intercept_sources += files(
  'blind_spots.c', 'interposer.c', 'objects.c', 'runtime.c', 'task_thunks.c')
library_link_args += '-Wl,--version-script=' + meson.current_source_dir() / 'versions.map'
library_link_depends += files('versions.map')

# Debian keeps omp-tools.h among clang's own headers, which must not shadow the compiler's.
ompt_args = []
clang = find_program('clang', required: false)
if not cc.has_header('omp-tools.h') and clang.found()
  ompt_args = ['-idirafter',
    run_command(clang, '-print-resource-dir', check: true).stdout().strip() / 'include']
endif
has_ompt = cc.has_header('omp-tools.h', args: ompt_args)
intercept_sources += files(has_ompt ? 'tool.c' : 'no_tool.c')
library_c_args += ompt_args
summary('OMPT, for libomp', has_ompt, bool_yn: true)
