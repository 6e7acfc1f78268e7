# Problems with reproducible values, and the checks of their results: for the benchmark, `info` and the tests.
problems = static_library('problems', 'problems/case.cpp', 'problems/check.cpp', 'problems/problem.cpp',
  'problems/residual.cpp', 'problems/arrays.cpp', 'problems/spectral_residuals.cpp', 'problems/solver_problem.cpp',
  cpp_args: unwatched,
  override_options: in_groups,
  include_directories: private_headers,
)

# `run` needs preloading, and `bench` forks.
linux_commands = [
  'bench/command.cpp',
  'bench/library_peers.cpp',
  'bench/measure.cpp',
  'bench/report.cpp',
  'bench/suites.cpp',
  'bench/sweep.cpp',
  'reporter.cpp',
  'run.cpp',
  'service.cpp',
  has_cuda ? 'bench/cublas_peers.cpp' : 'bench/no_cublas_peers.cpp',
]

command = executable('gpublas', 'info.cpp', 'main.cpp', on_linux ? linux_commands : 'only_info.cpp',
  cpp_args: [cuda_args, version_arg],
  include_directories: private_headers,
  link_with: [problems, device, internals],
  dependencies: system_deps,
  # Optimising these further would cost more time to build than it saves.
  override_options: ['optimization=1'] + in_groups,
  install: true,
  kwargs: command_options + binary_place,
)
install_man(files('../../docs/gpublas.1'))
