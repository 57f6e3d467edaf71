planned_runs = files('runs.c')
unit_tests += {
  'pop': {'sources': [files('test_pop.c'), planned_runs]},
  'wire': {'sources': [files('test_wire.c'), planned_runs]},
}
