os_sources = files('import_tables.cpp', 'shared_library.cpp', 'system.cpp', 'write_watch.cpp')
has_stubs = false
# -static, so that none of MinGW's DLLs is needed.
system_deps = declare_dependency(link_args: ['-static', '-pthread', '-lntdll', '-lsynchronization'])
# GCC spills AVX registers as if the stack were aligned for them, which on Windows it is not.
add_project_arguments('-Wa,-muse-unaligned-vector-move', '-DNOMINMAX=1', '-DWIN32_LEAN_AND_MEAN', language: 'cpp')

# It has no ordinals, so programs import by name and work with later releases.
lines = []
foreach name : exported
  lines += name in ['RowMajorStrg', 'CBLAS_CallFromC'] ? name + ' DATA' : name
endforeach
exports = configure_file(input: 'gpublas.def.in', output: 'gpublas.def', configuration: {'SYMBOLS': '\n'.join(lines)},
  install_dir: get_option('libdir'))
library_version = {}
library_options = {'vs_module_defs': exports}
command_options = {}
