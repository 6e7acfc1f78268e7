# How pkg-config and CMake find an installed copy.
escaped = configuration_data({'version': meson.project_version(), 'prefix': get_option('prefix').replace(' ', '\\ ')})
foreach folder : ['libdir', 'includedir']
  escaped.set(folder, '${prefix}' / get_option(folder).replace(' ', '\\ '))
endforeach
configure_file(input: 'gpublas.pc.in', output: 'gpublas.pc', configuration: escaped,
  install_dir: get_option('libdir') / 'pkgconfig')

# CMake's files find the prefix from their own place, so the tree may be moved.
cmake_dir = get_option('libdir') / 'cmake/gpublas'
root = '${CMAKE_CURRENT_LIST_DIR}'
foreach level : cmake_dir.split('/')
  root = root / '..'
endforeach
root = fs.is_absolute(cmake_dir) ? get_option('prefix') : root
foreach file : ['gpublasConfig.cmake', 'gpublasConfigVersion.cmake']
  configure_file(input: file + '.in', output: file, format: 'cmake@', install_dir: cmake_dir, configuration: {
    'version': meson.project_version(),
    'headers': root / get_option('includedir') / 'gpublas',
    'library': on_linux ? root / get_option('libdir') / 'libgpublas.so.0' : root / get_option('bindir') / 'libgpublas.dll',
    'libdir': root / get_option('libdir'),
  })
endforeach
