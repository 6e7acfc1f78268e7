# With these settings a program finds the stand-ins in place of CUDA. So does a test that merely depends on them, since
# Meson adds their folder to its library path.
on_standin = {'LD_LIBRARY_PATH': meson.current_build_dir()}
standin = []
if has_cuda
  standin_driver = shared_library('cuda', 'driver.cpp', soversion: '1',
    cpp_args: cuda_args, include_directories: private_headers, dependencies: test_deps, override_options: test_options)
  standin += standin_driver
  in_library = {'cpp_args': cuda_args, 'dependencies': test_deps, 'gnu_symbol_visibility': 'hidden',
    'override_options': test_options}
  standin += [
    shared_library('cublas', 'cublas.cpp', soversion: '13', include_directories: private_headers,
      link_with: [standin_driver, core_and_cpu], kwargs: in_library),
    shared_library('cusolver', 'cusolver.cpp', soversion: '12', link_with: standin_driver, kwargs: in_library),
    # A test copies this one to the name of the other.
    shared_module('older_cusolver', 'cusolver.cpp', link_with: standin_driver,
      kwargs: in_library + {'cpp_args': [cuda_args, '-DWITHOUT_EIGEN', '-Wno-unused-function']}),
  ]
endif
