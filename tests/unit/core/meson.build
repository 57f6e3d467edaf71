foreach name : ['regions', 'teams']
  unit_tests += {name: {'sources': files('test_' + name + '.c', 'stage.c'), 'link_whole': monitor_lib}}
endforeach
