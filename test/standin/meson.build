# With these settings a program finds the stand-ins in place of CUDA. So does a test that merely depends on them, since
# Meson adds their folder to its library path.
on_standin = {'LD_LIBRARY_PATH': meson.current_build_dir()}
standin = []
if has_cuda
  standin_driver = shared_library('cuda', 'driver.cpp', soversion: '1',
    cpp_args: cuda_args, dependencies: test_deps, override_options: test_options)
  standin += standin_driver
  foreach name, version : {'cublas': '13', 'cusolver': '12'}
    standin += shared_library(name, name + '.cpp', name == 'cusolver' ? '../../src/host/fortran_call.cpp' : [],
      soversion: version,
      cpp_args: cuda_args,
      include_directories: private_headers,
      link_with: [standin_driver, core_and_cpu],
      dependencies: test_deps,
      gnu_symbol_visibility: 'hidden',
      override_options: test_options,
    )
  endforeach
endif
