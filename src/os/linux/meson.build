os_sources = files('affinity.cpp', 'ancestors.cpp', 'cgroup.cpp', 'code.cpp', 'gpu_devices.cpp', 'machine.cpp', 'module.cpp',
  'pinning.cpp', 'process.cpp', 'shared_library.cpp', 'shared_memory.cpp', 'threads.cpp', 'write_watch.cpp')
has_stubs = host_machine.cpu_family() in ['x86_64', 'aarch64']
os_sources += has_stubs ? files('forwarders.cpp', 'imports.cpp') : []
stub_sources = has_stubs ? files('loads.cpp', 'sanitizer_defaults.cpp', 'stubs.cpp') : []
system_deps = [dependency('threads'), dependency('dl')]

exports = configure_file(input: 'exports.map.in', output: 'exports.map', configuration: {
  'SYMBOLS': ';\n'.join(exported + ['__asan_default_options', '__gmon_start__'])})
# A wheel cannot hold links.
library_version = {'soversion': '0'} + (for_wheel ? {} : {'version': meson.project_version()})
library_options = {
  'link_depends': exports,
  'link_args': [
    '-Wl,--version-script=' + meson.current_build_dir() / 'exports.map',
    # Our threads and exit handlers outlive a dlclose.
    '-Wl,-z,nodelete',
    # The loader runs the library as the service, which serves only clients with the same build ID.
    '-Wl,--entry=_start', '-l:Scrt1.o', '-Wl,--build-id',
    # Preloading the system's libstdc++ or libgcc_s would displace a newer one that the program brings.
    sanitized ? [] : ['-static-libstdc++', '-static-libgcc'],
  ],
}

command_options = {
  # So that its own library comes before any on LD_LIBRARY_PATH.
  'link_args': '-Wl,--disable-new-dtags',
  # In a wheel, and in a bundle of any build, the two lie side by side.
  'build_rpath': '$ORIGIN/..:$ORIGIN',
  'install_rpath': ':'.join('$ORIGIN', for_wheel ? [] : ['$ORIGIN/..' / get_option('libdir'), get_option('prefix') / get_option('libdir')]),
}

# With this folder on the loader's path, programs linked to a system's libblas.so.3 get gpublas.
if not for_wheel
  install_symlink('libblas.so.3', pointing_to: '../libgpublas.so.0', install_dir: get_option('libdir') / 'gpublas')
endif
