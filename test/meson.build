test_headers = [public_headers, include_directories('.')]
test_deps = declare_dependency(
  compile_args: [has_cuda_arg, '-DGPUBLAS_SANITIZED=@0@'.format(sanitized)],
  include_directories: test_headers,
  dependencies: [cmocka, system_deps],
)
# Optimising the tests' templates further would cost more time to build than it saves.
test_options = (sanitized ? [] : ['optimization=1']) + in_groups

simulator = static_library('simulator', 'simulator/program_memory.cpp', 'simulator/simulated_device.cpp',
  'simulator/solver_steps.cpp',
  include_directories: [test_headers, private_headers],
  override_options: in_groups,
  gnu_symbol_visibility: 'hidden',
)

# The shipped library with the simulated device in place of CUDA. It is never installed.
libsimulated = shared_library('gpublas_simulated',
  link_whole: [entry_points, internals, simulator],
  dependencies: system_deps,
  kwargs: library_options,
)

# The tests choose every setting, whatever the developer's shell holds.
default_settings = {
  'GPUBLAS_MODE': '', 'GPUBLAS_CPU_BLAS': '', 'GPUBLAS_GPU_MEMORY': '', 'GPUBLAS_THREADS': '', 'GPUBLAS_LOG': '',
  # ThreadSanitizer watches only these kernels.
  'GPUBLAS_SIMD': get_option('b_sanitize') == 'thread' ? 'portable' : '',
  'GPUBLAS_DEVICES': '', 'GPUBLAS_PRECISION': '', 'GPUBLAS_REPRODUCIBLE': '',
  'GPUBLAS_START': '', 'GPUBLAS_JSON': '', 'GPUBLAS_RECORD': '', 'GPUBLAS_REUSE': '', 'GPUBLAS_SERVICE': '',
  # So that no service outlives a test that is killed.
  'GPUBLAS_SERVICE_IDLE': '0',
  # The oracle's idle threads would spin on the cores that other tests need.
  'OPENBLAS_THREAD_TIMEOUT': '4',
  # Or each Python process would compile NumPy and SciPy anew.
  'PYTHONDONTWRITEBYTECODE': '', 'PYTHONPYCACHEPREFIX': meson.current_build_dir() / 'bytecode',
}

add_test_setup('isolated', exe_wrapper: [find_program('support/isolate.sh'), command.full_path()], is_default: true)
add_test_setup('only_build', exe_wrapper: find_program('true'))

# What NVIDIA offers for trading precision for speed. None of it may reach our results.
lower_precision = {
  'NVIDIA_TF32_OVERRIDE': '1', 'CUBLAS_EMULATE_SINGLE_PRECISION': '1', 'CUBLAS_EMULATE_DOUBLE_PRECISION': '1',
  'CUBLAS_EMULATION_STRATEGY': 'eager', 'CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT': '16',
}

# What `./dev sanitize` runs: 'sanitize' under AddressSanitizer, and 'threads', a part of it, under ThreadSanitizer.
with_threads = ['sanitize', 'threads']

subdir('standin')
subdir('blas')
subdir('lapack')
subdir('graded')
subdir('linpack')
subdir('netlib')
subdir('fortran')
subdir('demo')
subdir('unit')
subdir('process')
subdir('openmp')
subdir('cli')
subdir('programs')
subdir('service')
subdir('python')
subdir('libraries')
subdir('install')
subdir('structure')
