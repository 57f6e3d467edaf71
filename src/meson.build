# Components are called in the order in which they are linked.
subdir('options')
subdir('base')
subdir('core')
subdir('process')
subdir('api')
subdir('sources')
subdir('job')
subdir('api/tools')
