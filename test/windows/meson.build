# wine_test.sh builds the programs that link to the installed DLL. These are the rest.
helpers = [
  executable('kernels', 'kernels.cpp', include_directories: private_headers,
    link_with: [problems, device, internals], dependencies: system_deps, override_options: 'optimization=1'),
  shared_library('plugin', 'plugin.c', dependencies: gpublas_dep),
  executable('loader', 'plugin.c', c_args: '-DLOADER', include_directories: public_headers),
  shared_library('plain_blas', '../process/fixtures/odd_blas.c', link_args: '-static-libgcc'),
  shared_library('wide_blas', '../process/fixtures/odd_blas.c', c_args: '-DILP64', link_args: '-static-libgcc'),
]
# For the compiler's warnings and for clang-tidy.
static_library('linked', 'linked.c', include_directories: public_headers)

if has_cuda
  standin_options = {
    'name_prefix': '',
    'cpp_args': cuda_args,
    'include_directories': [private_headers, include_directories('..')],
    'dependencies': system_deps,
    'override_options': 'optimization=1',
  }
  driver = shared_library('nvcuda', '../standin/driver.cpp', link_args: '-Wl,--exclude-libs,ALL',
    kwargs: standin_options)
  helpers += [driver, shared_library('cublas64_13', '../standin/cublas.cpp', link_with: [driver, core_and_cpu],
    kwargs: standin_options)]
endif

test('Wine', find_program('wine_test.sh'), args: [meson.project_source_root(), meson.project_build_root()],
  depends: [helpers, libgpublas, command], timeout: 900, verbose: true)
