unit_tests += {
  'saved': {'sources': [files('test_saved.c', '../output/capture.c'), planned_runs]},
}
unit_tests += {'schedule': {'sources': files('test_schedule.c'), 'link_whole': monitor_lib}}
