foreach name : ['charges', 'chunks', 'history', 'regions', 'teams']
  unit_tests += {name: {'sources': files('test_' + name + '.c', 'stage.c'), 'link_whole': monitor_lib}}
endforeach
unit_tests += {'own_cost': {'sources': files('test_own_cost.c'), 'link_whole': monitor_lib}}
unit_tests += {'guard': {'sources': files('test_guard.c', '../../../src/base/guard.c')}}
unit_tests += {'child': {'sources': files('test_child.c', '../../../src/base/child.c')}}
