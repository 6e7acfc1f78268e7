package_files = files(python_sources)
foreach name : python_sources
  configure_file(input: name, output: name, copy: true)
endforeach
configure_file(input: '_places.py', output: '_places.py', configuration: {
  'library': fs.parent(libgpublas.full_path()) / binary_names['library'], 'command': command.full_path()})
