output_lib = static_library('output',
  'descriptor.c', 'escape.c', 'file.c', 'grid.c', 'number.c', 'page.c', 'report.c', 'spelling.c',
  'unicode.c',
  include_directories: includes, gnu_symbol_visibility: 'hidden', pic: true)
