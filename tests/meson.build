cunit = dependency('cunit', required: get_option('tests'))
if cunit.found()
  subdir('unit')
endif
subdir('bench')
