output_lib = static_library('output',
  'spool_file.c', 'timers.c',
  'csv.c', 'csv_append.c', 'descriptor.c', 'document.c', 'escape.c', 'file.c', 'grid.c', 'json.c',
  'listing.c', 'nodes.c', 'number.c', 'page.c', 'path.c', 'report.c', 'save.c', 'spelling.c',
  saved_sources,
  'summary.c', 'summary_cells.c', 'summary_saved.c',
  'summary_gpu.c', 'summary_placement.c',
  'summary_efficiency.c', 'summary_regions.c', 'summary_runtimes.c', 'text.c', 'unicode.c', 'xml.c',
  include_directories: includes, gnu_symbol_visibility: 'hidden', pic: true)
