unit_tests += {
  'saved': {'sources': [files('test_saved.c', '../output/capture.c'), planned_runs]},
}
