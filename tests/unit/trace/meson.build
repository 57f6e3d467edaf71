trace_script_sources = files('script.c')
unit_tests += {'trace_replay': {
  'sources': [files('test_replay.c'), trace_script_sources], 'link_with': report_lib}}
