unit_tests += {'caliper_parse': {'sources': [files('test_parse.c'), caliper_request_sources]}}
unit_tests += {'caliper_records': {'sources': files('test_records.c')}}
