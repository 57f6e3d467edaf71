unit_tests += {
  'sample_tree': {'sources': [files('test_tree.c'), sample_tree_sources]},
  'unwinder': {'sources': [files('test_unwind.c'), unwinder_sources]},
}
if cc.has_header('elfutils/libdwfl.h')
  unit_tests += {'libdw_abi': {'sources': files('test_libdw_abi.c')}}
endif
