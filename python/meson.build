python_sources = ['__init__.py', '__main__.py', '_binding.py', '_command.py', '_ipython.py', '_keep.py', '_library.py',
  '_profile.py', '_workers.py', 'py.typed']
binary_names = {'library': on_linux ? 'libgpublas.so.0' : 'libgpublas.dll', 'command': fs.name(command.full_path())}

# With this folder on PYTHONPATH, the package runs from the build tree.
python_path = meson.current_build_dir()
subdir('gpublas')

if get_option('python') != 'no'
  assert(on_linux or for_wheel, 'for Windows the Python package can be built only as a wheel')
  installation = import('python').find_installation(pure: true)
  places = {}
  foreach what, name : binary_names
    folder = get_option('prefix') / get_option(what == 'library' ? 'libdir' : 'bindir')
    places += {what: (for_wheel ? '.gpublas.mesonpy.libs' : folder) / name}
  endforeach
  installation.install_sources(package_files, subdir: 'gpublas')
  installation.install_sources(pyinstaller_hook, subdir: 'gpublas/pyinstaller')
  installation.install_sources(configure_file(input: 'gpublas/_places.py', output: '_places.py', configuration: places),
    subdir: 'gpublas')
endif
