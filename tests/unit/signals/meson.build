in_handler = {'sources': files('test_in_handler.c', '../../../src/job/signals/signal_wrappers.c'),
  'link_whole': monitor_lib}
unit_tests += {
  'in_handler': in_handler,
  # The unwinder gets lost in these frames, as it does in all with an old C library.
  'in_handler_without_tables': in_handler + {
    'c_args': ['-fno-asynchronous-unwind-tables', '-fno-unwind-tables']},
}
