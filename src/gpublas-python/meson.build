# `gpublas run` finds this folder beside the library.
configure_file(input: 'sitecustomize.py', output: 'sitecustomize.py', copy: true,
  install_dir: get_option('libdir') / 'gpublas-python', install_tag: 'runtime')
