foreach name : ['cali', 'calql']
  unit_tests += {'query_' + name: {
    'sources': files('test_' + name + '.c'), 'link_with': [query_lib, report_lib]}}
endforeach
