monitor_sources += files('disturbances.c')

subdir('counters')
subdir('gpu')
subdir('placement')
subdir('sampling')
subdir('trace')
