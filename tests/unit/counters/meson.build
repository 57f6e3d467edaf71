unit_tests += {
  'matching': {'sources': files('test_matching.c')},
  'placement': {'sources': files('test_placement.c', '../output/capture.c')},
  'quota': {'sources': files('test_quota.c', '../../../src/helpers/quota.c')},
}
if cc.has_header_symbol('hwloc.h', 'HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS')
  unit_tests += {'hwloc_abi': {'sources': files('test_hwloc_abi.c')}}
endif
