unit_tests += {'options': {'sources': [files('test_options.c'), options_sources]}}
