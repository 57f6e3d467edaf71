# Components are called in the order in which they are linked.
subdir('options')
subdir('base')
subdir('core')
subdir('api')
subdir('sources')
subdir('job')
subdir('api/tools')
