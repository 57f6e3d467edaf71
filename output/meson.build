output_lib = static_library('output', 'spelling.c',
  include_directories: includes, gnu_symbol_visibility: 'hidden', pic: true)
