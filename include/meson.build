install_subdir('talp', install_dir: get_option('includedir'))
