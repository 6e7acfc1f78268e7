private_headers = [public_headers, include_directories('.')]
system_deps = [dependency('threads'), dependency('dl')]

# Everything but the exported symbols and open_device(), so that tests can link it with a device of their own.
internals = static_library('internals',
  'core/call.cpp',
  'core/cpu_count.cpp',
  'core/message.cpp',
  'core/settings.cpp',
  'core/shared_library.cpp',
  'core/worker_pool.cpp',
  'cpu/builtin.cpp',
  'gpu/engine/chunk_stream.cpp',
  'gpu/engine/copy.cpp',
  'gpu/engine/pipeline.cpp',
  'gpu/engine/timeline.cpp',
  'gpu/executor.cpp',
  'gpu/planners/gemm.cpp',
  'gpu/planners/gemm_layout.cpp',
  'gpu/planners/gemm_schedule.cpp',
  'gpu/planners/level1.cpp',
  'gpu/planners/plan.cpp',
  'host/discovery.cpp',
  'host/fortran_call.cpp',
  'host/host_blas.cpp',
  'host/probe.cpp',
  'route/call_log.cpp',
  'route/cost_model.cpp',
  'route/dispatch.cpp',
  'route/exit_hook.cpp',
  'route/router.cpp',
  'route/shared_gpu.cpp',
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

entry_points = static_library('entry_points',
  'abi/default_handlers.cpp',
  'abi/gemm.cpp',
  'abi/gpublas.cpp',
  'abi/level1.cpp',
  'abi/xerbla.cpp',
  cpp_args: '-DGPUBLAS_VERSION="@0@"'.format(meson.project_version()),
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

device = static_library('device',
  has_cuda ? ['gpu/cuda/api.cpp', 'gpu/cuda/cuda_device.cpp', 'gpu/cuda/kernels.cpp'] : 'gpu/no_device.cpp',
  cpp_args: cuda_args,
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

exports = meson.current_source_dir() / 'abi/exports.map'
library_link_args = [
  '-Wl,--version-script=' + exports,
  # Our threads and exit handlers outlive a dlclose.
  '-Wl,-z,nodelete',
  # Preloading the system's libstdc++ would displace a newer one that the program brings.
  '-static-libstdc++',
]

libgpublas = shared_library('gpublas',
  link_whole: [entry_points, internals, device],
  link_args: library_link_args,
  link_depends: exports,
  dependencies: system_deps,
  version: meson.project_version(),
  soversion: '0',
  install: true,
)
