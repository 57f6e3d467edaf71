unit_tests += {
  'sample_tree': {'sources': [files('test_tree.c'), sample_tree_sources]},
  'unwinder': {'sources': [files('test_unwind.c'), unwinder_sources]},
}
