foreach name : ['timers', 'annotations']
  unit_tests += {name: {'sources': files('test_' + name + '.c'), 'link_whole': monitor_lib}}
endforeach
