# Name: executor, library, settings.
on_gpu = {'GPUBLAS_MODE': 'gpu', 'NVIDIA_TF32_OVERRIDE': '1'}
configurations = {
  'builtin': ['builtin', 'shipped', {'GPUBLAS_MODE': 'cpu', 'GPUBLAS_CPU_BLAS': 'builtin'}],
  'host': ['host', 'shipped', {'GPUBLAS_MODE': 'cpu'}],
  'simulated': ['simulated', 'simulated', on_gpu + {'GPUBLAS_THREADS': '2'}],
  'simulated, capped': ['simulated', 'simulated', on_gpu + {'GPUBLAS_THREADS': '1', 'GPUBLAS_GPU_MEMORY': '4%'}],
  'gpu': ['gpu', 'shipped', on_gpu],
  'gpu, capped': ['gpu', 'shipped', on_gpu + {'GPUBLAS_THREADS': '3', 'GPUBLAS_GPU_MEMORY': '2M'}],
}

foreach name : ['gemm', 'level1']
  code = static_library(name + '_suite', name + '_test.cpp', 'suite.cpp',
    dependencies: test_deps,
    override_options: test_options,
  )
  programs = {}
  foreach kind, lib : {'shipped': libgpublas, 'simulated': libsimulated}
    programs += {kind: executable(name + '_' + kind, link_whole: code, link_with: lib, dependencies: test_deps)}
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
