private_headers = [public_headers, include_directories('.')]
has_cuda_arg = '-DGPUBLAS_HAS_CUDA=@0@'.format(has_cuda)
version_arg = '-DGPUBLAS_VERSION="@0@"'.format(meson.project_version())

exported = routine_symbols
foreach line : fs.read('abi/exports.txt').split('\n')
  exported += line.startswith('#') ? [] : line.split()
endforeach
subdir('os' / host_machine.system())

instruction_sets = {'Portable': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'Avx2': ['-mavx2', '-mfma'],
    'Avx512': ['-mavx512f', '-mavx512vl', '-mavx512dq', '-mfma', '-mtune=skylake-avx512'],
  }
endif
kernel_sets = []
foreach name, flags : instruction_sets
  # Checks for undefined behaviour take long to compile, and one build of this source is enough for them. The tests of
  # whole programs, which look for races elsewhere, would spend most of their time in watched arithmetic.
  checks = sanitized and name != 'Portable' ? '-fno-sanitize=undefined,thread' : []
  kernel_sets += static_library('kernels_' + name.to_lower(), 'cpu/simd/kernel_set.cpp',
    # Optimised in every kind of build: otherwise shared inline functions would be emitted with these instructions.
    cpp_args: [flags, checks, sanitized ? '-O1' : '-O3', '-ffp-contract=fast', '-DGPUBLAS_KERNEL_SET=k@0@Kernels'.format(name)],
    include_directories: private_headers,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

core_and_os = static_library('core_and_os',
  'core/message.cpp',
  'core/ranks.cpp',
  'core/settings.cpp',
  'core/solver_call.cpp',
  'core/worker_pool.cpp',
  os_sources,
  override_options: in_groups,
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

core_and_cpu = static_library('core_and_cpu',
  'cpu/elementwise.cpp',
  'cpu/kernels.cpp',
  'cpu/level2.cpp',
  'cpu/level3.cpp',
  'cpu/parallel.cpp',
  'cpu/partition.cpp',
  'cpu/reductions.cpp',
  'cpu/scratch.cpp',
  'cpu/triangular.cpp',
  link_whole: [core_and_os, kernel_sets],
  # The time is spent in the kernels, and optimising the rest under a sanitizer takes three times as long.
  override_options: sanitized ? 'optimization=0' : [],
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

subdir('canonical')
subdir('gpu')
subdir('host')
subdir('route')
subdir('service')
subdir('solvers')

# Everything but the exported symbols and the device, so that tests can link it with a device of their own.
internals = static_library('internals',
  canonical_sources, gpu_sources, host_sources, route_sources, service_sources, solver_sources,
  link_whole: core_and_cpu,
  link_with: router,
  cpp_args: [cuda_args, has_cuda_arg],
  override_options: in_groups,
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

# As branches, the checks of a valid call fold into one straight path.
keep_branches = cpp.get_supported_arguments('--param=logical-op-non-short-circuit=0')
routine_entries = static_library('routine_entries',
  'abi/batch.cpp', 'abi/lapack.cpp', 'abi/level1.cpp', 'abi/level2.cpp', 'abi/level3.cpp',
  # Packing a Call's fields into vectors costs more than storing them. Sanitizers take minutes over flattened calls.
  cpp_args: ['-fno-tree-slp-vectorize', keep_branches, sanitized ? '-Dflatten=unused' : []],
  override_options: sanitized ? 'optimization=0' : [],
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

# Apart from the others, so that calls to the handlers always go through the loader.
handlers = static_library('handlers', 'abi/default_handlers.cpp', include_directories: private_headers,
  gnu_symbol_visibility: 'hidden')

install_without_stubs = on_linux ? 'abi/no_install.cpp' : 'abi/install_on_windows.cpp'
entry_points = static_library('entry_points', 'abi/auxiliary.cpp', 'abi/gpublas.cpp', 'abi/memory.cpp', 'abi/report.cpp',
  has_stubs ? ['abi/arrival.cpp', 'abi/install.cpp', 'abi/bindings.cpp', 'abi/linpack.cpp', 'abi/other_lapack.cpp',
    stub_sources] : install_without_stubs,
  service_main,
  link_whole: [handlers, routine_entries],
  override_options: in_groups,
  cpp_args: version_arg,
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

cuda_sources = [
  'gpu/cuda/api.cpp',
  'gpu/cuda/blas.cpp',
  'gpu/cuda/cuda_device.cpp',
  'gpu/cuda/description.cpp',
  'gpu/cuda/emulated_doubles.cpp',
  'gpu/cuda/multiplier.cpp',
  'gpu/cuda/own_kernels.cpp',
  'gpu/cuda/program_memory.cpp',
  'gpu/cuda/program_work.cpp',
  'gpu/cuda/solver.cpp',
  'gpu/cuda/split_products.cpp',
  'gpu/cuda/toolkit.cpp',
]
embedded_kernels = []
# The driver makes up for the other GPUs, should a sanitized library meet one. It does without split products.
kernel_sources = sanitized ? {'oldest': 'entries.cu'} : {'all': 'entries.cu', 'hopper': 'split/product.cu'}
foreach gpus, source : has_nvcc ? kernel_sources : {}
  embedded_kernels += static_library(gpus + '_kernels', custom_target(
      input: ['gpu/kernels/embed.py', 'gpu/kernels' / source],
      depfile: gpus + '_embedded_kernels.cpp.d',
      output: gpus + '_embedded_kernels.cpp',
      command: [python, '@INPUT0@', nvcc, '@INPUT1@', '@OUTPUT@', gpus],
    ),
    gnu_symbol_visibility: 'hidden',
  )
endforeach
device = static_library('device',
  has_cuda ? cuda_sources : 'gpu/no_device.cpp',
  cpp_args: [cuda_args, '-DGPUBLAS_HAS_NVCC=@0@'.format(has_nvcc),
    '-DGPUBLAS_HAS_SPLIT_CODE=@0@'.format(has_nvcc and not sanitized)],
  link_whole: embedded_kernels,
  override_options: in_groups,
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)

# meson-python ties a wheel to no version of Python only if its binaries all lie in the folder for libraries.
binary_place = for_wheel ? {'install_dir': get_option('libdir'), 'install_tag': 'runtime'} : {}

libgpublas = shared_library('gpublas',
  link_whole: [entry_points, internals, device],
  dependencies: system_deps,
  install: true,
  kwargs: library_options + library_version + binary_place,
)

load_hook = has_stubs ? shared_library('gpublas_hook', 'os/linux/load_hook.c', name_prefix: '', install: true,
  install_tag: 'runtime') : []

subdir('cli')
if on_linux or for_wheel
  subdir('gpublas-python')
endif
