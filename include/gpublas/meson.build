public_headers = include_directories('.')
install_headers('cblas.h', 'cblas_openblas.h', 'f77blas.h', 'f77lapack.h', 'gpublas.h', 'gpublas_complex.h', subdir: 'gpublas')

# The headers for 64-bit integers are the others, with a suffix to every name.
foreach name, suffix : {'cblas': '_64', 'f77blas': '64_', 'f77lapack': '64_'}
  first_heading = name == 'f77lapack' ? '/* Linear equations */' : '/* Level 1 */'
  text = first_heading + fs.read(name + '.h').split(first_heading)[1].split('#ifdef __cplusplus')[0]
  foreach first_parameter : ['int', 'const', 'float', 'double', 'void', 'CBLAS']
    text = text.replace('(' + first_parameter, suffix + '(' + first_parameter)
  endforeach
  foreach before : ['(', ' ', '\n']
    text = text.replace(before + 'int ', before + 'int64_t ').replace(before + 'int*', before + 'int64_t*')
  endforeach
  configure_file(
    input: 'wide.h.in',
    output: name + '_64.h',
    configuration: {'NAME': name, 'GUARD': name.to_upper(), 'DECLARATIONS': text},
    install_dir: get_option('includedir') / 'gpublas',
  )
endforeach
