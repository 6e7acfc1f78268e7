project('gpublas', 'c', 'cpp',
  version: '0.2.0',
  meson_version: '>=1.0.0',
  default_options: ['cpp_std=c++20', 'c_std=c99', 'buildtype=release', 'warning_level=3'],
)

cpp = meson.get_compiler('cpp')
fs = import('fs')
on_linux = host_machine.system() == 'linux'
add_project_arguments('-Wshadow', '-Wconversion', '-Wno-sign-conversion', '-Wredundant-decls', language: 'cpp')
if host_machine.cpu_family() == 'x86_64'
  # With its generic tuning, GCC fills a Call with `rep stos`, which takes longer than a small call's arithmetic.
  add_project_arguments('-mtune=skylake', language: 'cpp')
endif
sanitized = get_option('b_sanitize') != 'none'
if sanitized
  add_project_arguments('-fno-sanitize-recover=all', language: 'cpp')
endif
# For code that sanitizers need not watch, such as the making and checking of data, which would take most of their time.
unwatched = sanitized ? '-fno-sanitize=all' : []

# Compiling a target's files in groups takes a third of the time. Private names must then differ within a namespace.
in_groups = ['unity=on', 'unity_size=32']

for_wheel = get_option('python') == 'wheel'
toolkit_dir = get_option('toolkit_dir')
if for_wheel and toolkit_dir == 'wheels'
  toolkit_dir = run_command(import('python').find_installation(), '-c',
    'from importlib.metadata import distribution; print(distribution("nvidia-cuda-nvcc").locate_file("nvidia/cu13"))',
    check: true).stdout().strip()
endif
cuda_args = fs.is_dir(toolkit_dir / 'include') ? ['-isystem', toolkit_dir / 'include'] : []
has_cuda = get_option('cuda').require(
  get_option('cuda').allowed() and cpp.compiles('''
    #include <cublas_v2.h>
    #include <cuda.h>
    #include <cusolverDn.h>
    static_assert(CUDA_VERSION >= 12000, "");''', args: cuda_args, name: 'CUDA 12 or later'),
  error_message: 'the headers of CUDA 12 or later were not found; set -Dtoolkit_dir',
).allowed()

# Without it the GPU serves the BLAS, but not LAPACK, whose checks are kernels of our own.
nvcc = find_program(has_cuda ? [toolkit_dir / 'bin/nvcc', 'nvcc'] : 'nvcc', required: false, native: true)
has_nvcc = has_cuda and nvcc.found()

subdir('src/routines')
subdir('include/gpublas')
subdir('src')
has_fortran = add_languages('fortran', required: get_option('fortran'), native: false)
subdir('fortran')
gpublas_dep = declare_dependency(link_with: libgpublas, include_directories: public_headers)
meson.override_dependency('gpublas', gpublas_dep)
subdir('pkgconfig')
subdir('python')

tests = get_option('tests').disable_auto_if(meson.is_subproject() or meson.is_cross_build())
if on_linux
  cmocka = dependency('cmocka', required: tests, include_type: 'system')
  openblas = dependency('openblas', required: tests)
endif
has_tests = on_linux ? cmocka.found() and openblas.found() : tests.enabled()
if has_tests
  subdir(on_linux ? 'test' : 'test/windows')
endif

summary({
  'GPU support': has_cuda ? 'yes, through CUDA' : 'NO: this build is CPU-only (see the cuda and toolkit_dir options)',
  'LAPACK on the GPU': has_nvcc ? 'yes' : 'NO: that needs GPU support and nvcc',
  'Fortran module': has_fortran ? 'yes' : 'as source only: no Fortran compiler',
  'Tests': has_tests ? 'yes' : 'no',
})
