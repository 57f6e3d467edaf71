cunit = dependency('cunit', required: get_option('tests'))
if cunit.found()
  subdir('unit')
  subdir('fuzz')
endif
subdir('bench')
