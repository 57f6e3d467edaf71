unit_tests += {'function_names': {'sources': files('test_names.c'), 'link_with': report_lib,
  'dependencies': report_deps}}
