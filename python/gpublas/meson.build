package_files = files(python_sources)
python_package = [load_hook]
foreach name : python_sources
  python_package += fs.copyfile(name)
endforeach
subdir('pyinstaller')
configure_file(input: '_places.py', output: '_places.py', configuration: {
  'library': fs.parent(libgpublas.full_path()) / binary_names['library'], 'command': command.full_path()})
