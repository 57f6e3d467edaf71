unit_tests += {'caliper_parse': {'sources': [files('test_parse.c'), caliper_request_sources]}}
