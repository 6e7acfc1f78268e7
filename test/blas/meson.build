# Name: executor, library, settings.
on_gpu = {'GPUBLAS_MODE': 'gpu', 'NVIDIA_TF32_OVERRIDE': '1'}
builtin = {'GPUBLAS_MODE': 'cpu', 'GPUBLAS_CPU_BLAS': 'builtin'}
configurations = {
  'builtin': ['builtin', 'shipped', builtin + {'GPUBLAS_THREADS': '5'}],
  'builtin, avx2': ['builtin', 'shipped', builtin + {'GPUBLAS_THREADS': '3', 'GPUBLAS_SIMD': 'avx2'}],
  'builtin, portable': ['builtin', 'shipped', builtin + {'GPUBLAS_THREADS': '1', 'GPUBLAS_SIMD': 'portable'}],
  'host': ['host', 'shipped', {'GPUBLAS_MODE': 'cpu'}],
  'simulated': ['simulated', 'simulated', on_gpu + {'GPUBLAS_THREADS': '2'}],
  'simulated, capped': ['simulated', 'simulated', on_gpu + {'GPUBLAS_THREADS': '1', 'GPUBLAS_GPU_MEMORY': '4%'}],
  'gpu': ['gpu', 'shipped', on_gpu],
  'gpu, capped': ['gpu', 'shipped', on_gpu + {'GPUBLAS_THREADS': '3', 'GPUBLAS_GPU_MEMORY': '2M'}],
}

suite_support = static_library('suite_support', 'suite.cpp', 'trial.cpp', dependencies: test_deps, override_options: test_options)

foreach name : ['batch', 'gemm', 'level1', 'routines', 'values']
  code = static_library(name + '_suite', name + '_test.cpp',
    dependencies: test_deps,
    override_options: test_options,
  )
  programs = {}
  foreach kind, lib : {'shipped': libgpublas, 'simulated': libsimulated}
    programs += {kind: executable(name + '_' + kind, link_whole: code, link_with: [suite_support, lib], dependencies: test_deps)}
  endforeach
  foreach label, setup : configurations
    test('@0@ (@1@)'.format(name, label), programs[setup[1]],
      args: setup[0], env: default_settings + setup[2], suite: setup[0], timeout: 300)
  endforeach
endforeach

test('errors',
  executable('errors_test', 'errors_test.cpp', link_with: libgpublas, dependencies: test_deps,
    override_options: test_options),
  env: default_settings,
)
