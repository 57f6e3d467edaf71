subdir('options')
subdir('salvage')
