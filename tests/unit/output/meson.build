unit_tests += {
  'output_text': {'sources': files('test_text.c', 'capture.c')},
  'output_syntax': {'sources': files('test_syntax.c', 'capture.c')},
  'summary': {'sources': [files('test_summary.c', 'capture.c'), planned_runs]},
}
