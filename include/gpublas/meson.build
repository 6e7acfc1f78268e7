public_headers = include_directories('.')
install_headers('cblas_openblas.h', 'gpublas.h', 'gpublas_complex.h', subdir: 'gpublas')

generated_headers = {}
foreach name : ['cblas', 'f77blas', 'f77lapack']
  foreach header, template : {name + '.h': name + '.h.in', name + '_64.h': 'ilp64.h.in'}
    generated_headers += {header: configure_file(
      input: [template, generator_inputs],
      output: header,
      command: [generate, header, '@INPUT0@'],
      capture: true,
      install_dir: get_option('includedir') / 'gpublas',
    )}
  endforeach
endforeach
