query_lib = static_library('query', '../progress.c',
  include_directories: includes, link_with: [output_lib, metrics_lib])
