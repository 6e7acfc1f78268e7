bench_problems = static_library('bench_problems', 'bench/case.cpp', 'bench/check.cpp', 'bench/problem.cpp',
  'bench/residual.cpp',
  include_directories: private_headers,
)

# Optimising these further would cost more time to build than it saves.
commands = static_library('commands',
  'bench/command.cpp',
  'bench/library_peers.cpp',
  'bench/measure.cpp',
  'bench/report.cpp',
  'bench/suites.cpp',
  'bench/sweep.cpp',
  'info.cpp',
  'main.cpp',
  'run.cpp',
  cpp_args: version_arg,
  include_directories: private_headers,
  override_options: 'optimization=1',
)

no_cublas_peers = files('bench/no_cublas_peers.cpp')
command = executable('gpublas', has_cuda ? 'bench/cublas_peers.cpp' : no_cublas_peers,
  cpp_args: cuda_args,
  include_directories: private_headers,
  link_whole: commands,
  link_with: [bench_problems, device, internals],
  dependencies: system_deps,
  override_options: 'optimization=1',
  # So that its own library comes before any on LD_LIBRARY_PATH.
  link_args: '-Wl,--disable-new-dtags',
  build_rpath: '$ORIGIN/..',
  install_rpath: '$ORIGIN/..' / get_option('libdir') + ':' + get_option('prefix') / get_option('libdir'),
  install: true,
)
install_man(meson.project_source_root() / 'docs/gpublas.1')
