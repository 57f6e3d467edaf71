project('talp', 'c',
  version: '0.2.0',
  license: 'BSD-3-Clause',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=debugoptimized', 'warning_level=2', 'b_lto=false'])

# Meson would install each header over itself, which deletes it.
if import('fs').is_samepath(get_option('prefix') / get_option('includedir'), 'include')
  error('the prefix is the source folder; choose another, such as --prefix="$HOME/opt/talp"')
endif

# It rises when a program that was linked to an earlier release would no longer work.
library_suffix = 'so.0'
soname = 'libtalp.' + library_suffix

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-DTALP_VERSION_STRING="@0@"'.format(meson.project_version()),
  '-DTALP_SONAME="@0@"'.format(soname),
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wvla',
  language: 'c')
if cc.get_id() == 'gcc' and cc.version().version_compare('<12')
  # These warn of a designated initializer that holds an atomic load.
  add_project_arguments('-Wno-missing-field-initializers', language: 'c')
endif
includes = include_directories('.', 'include/talp')
# Both are part of libc since glibc 2.34.
libc_parts = [dependency('threads'), cc.find_library('dl', required: false)]

# libstdc++ is for its demangler. It goes by its file name, so that no C++ compiler is needed.
libstdcxx = '-l:libstdc++.so.6'
has_libstdcxx = cc.has_link_argument(libstdcxx)
report_option = get_option('report').require(has_libstdcxx, error_message: 'no libstdc++.so.6')
report_deps = [
  dependency('jansson', version: '>=2.11', required: report_option),
  dependency('libdw', version: '>=0.171', required: report_option),
  dependency('libelf', required: report_option),
  dependency('sqlite3', version: '>=3.24', required: report_option),
]
has_report = true
foreach library : report_deps
  has_report = has_report and library.found()
endforeach
summary('talp-report and talp-site', has_report, bool_yn: true)
if not has_report
  add_project_arguments('-DTALP_WITHOUT_REPORT', language: 'c')
endif

# Each folder adds to these.
monitor_sources = []   # the monitor, which unit tests also link
intercept_sources = [] # what stands in for MPI's and OpenMP's own symbols
# Two arguments that were stored one by one and are loaded as a vector stall the CPU.
library_c_args = cc.get_supported_arguments('-fno-tree-slp-vectorize')
# The bounds of the section that lists the components are no API.
library_link_args = cc.get_supported_link_arguments('-Wl,-z,start-stop-visibility=hidden')
# Every command of a job loads the library, and these make that quicker.
library_layout_args = cc.get_supported_link_arguments('-Wl,-O1', '-Wl,-z,noseparate-code')
library_link_args += library_layout_args
library_link_depends = []

subdir('metrics')
subdir('saved')
subdir('output')
subdir('src')
subdir('mpi')
subdir('ompt')

monitor_lib = static_library('monitor', monitor_sources,
  include_directories: includes, gnu_symbol_visibility: 'hidden', pic: true)
libtalp = shared_library('talp', intercept_sources, name_suffix: library_suffix,
  include_directories: includes, gnu_symbol_visibility: 'hidden', c_args: library_c_args,
  link_whole: monitor_lib, link_with: [output_lib, metrics_lib], dependencies: libc_parts,
  # Thread destructors and runtimes keep pointers into the library, so it is never unloaded.
  # Lazy binding would take kilobytes of the application's stack.
  link_args: library_link_args + ['-Wl,-z,nodelete,-z,now'], link_depends: library_link_depends,
  install: true)

# Not by `soversion`: Meson refuses to install its link over the libtalp.so of talp 0.1.0.
install_libdir = get_option('prefix') / get_option('libdir')
custom_target('link to the library', input: libtalp, output: 'libtalp.so',
  command: ['ln', '-sfr', '@INPUT@', '@OUTPUT@'], build_by_default: true)
meson.add_install_script('sh', '-c', 'ln -sf "$0" "$DESTDIR$1"', soname,
  install_libdir / 'libtalp.so')
install_data('COPYING', install_dir: get_option('datadir') / 'doc/talp')

subdir('src/report')
subdir('src/helpers')
subdir('src/run')
if has_report
  subdir('site')
  subdir('src/site')
endif
subdir('include')
subdir('packaging')
subdir('tests')
