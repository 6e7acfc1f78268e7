# Name: executor, library, settings.
on_gpu = {'GPUBLAS_MODE': 'gpu'} + lower_precision
emulated = {'GPUBLAS_MODE': 'gpu', 'GPUBLAS_PRECISION': 'emulated'}
builtin = {'GPUBLAS_MODE': 'cpu', 'GPUBLAS_CPU_BLAS': 'builtin'}
configurations = {
  'builtin': ['builtin', 'shipped', builtin + {'GPUBLAS_THREADS': '5'}],
  'host': ['host', 'shipped', {'GPUBLAS_MODE': 'cpu'}],
  'simulated': ['simulated', 'simulated', on_gpu + {'GPUBLAS_THREADS': '2'}],
  'simulated, capped': ['simulated', 'simulated', on_gpu + {'GPUBLAS_THREADS': '1', 'GPUBLAS_GPU_MEMORY': '4%'}],
  'simulated, three devices': ['simulated', 'simulated', on_gpu + {'GPUBLAS_THREADS': '1', 'GPUBLAS_DEVICES': '0,1,0'}],
  'simulated, through the service': ['simulated', 'simulated', on_gpu + {'GPUBLAS_THREADS': '1', 'SIMULATED_SERVICE': '1'}],
  'gpu': ['gpu', 'shipped', {'GPUBLAS_MODE': 'gpu', 'NVIDIA_TF32_OVERRIDE': '1'}],
  'gpu, emulated': ['gpu', 'shipped', emulated],
  'gpu, capped': ['gpu', 'shipped', on_gpu + {'GPUBLAS_THREADS': '3', 'GPUBLAS_GPU_MEMORY': '3M'}],
  'gpu, twice': ['gpu', 'shipped', on_gpu + {'GPUBLAS_THREADS': '3', 'GPUBLAS_GPU_MEMORY': '12M', 'GPUBLAS_DEVICES': '0,0'}],
}
if host_machine.cpu_family() == 'x86_64'
  configurations += {
    'builtin, avx2': ['builtin', 'shipped', builtin + {'GPUBLAS_THREADS': '3', 'GPUBLAS_SIMD': 'avx2'}],
    'builtin, portable': ['builtin', 'shipped', builtin + {'GPUBLAS_THREADS': '1', 'GPUBLAS_SIMD': 'portable'}],
  }
endif

to_sanitize = ['builtin', 'builtin, avx2', 'builtin, portable', 'host', 'simulated, three devices']
threaded = [
  ['batch', 'builtin'], ['gemm', 'builtin'], ['level1', 'builtin'], ['routines', 'builtin'],
  ['batch', 'simulated, three devices'], ['gemm', 'simulated, three devices'], ['memory', 'simulated, three devices'],
]

suite_support = static_library('suite_support', 'placed.cpp', 'suite.cpp', 'comparison.cpp',
  cpp_args: unwatched,
  dependencies: test_deps,
  override_options: ['optimization=2', 'unity=off'],  # CMocka's header must come last
)

foreach name : ['batch', 'gemm', 'level1', 'memory', 'routines', 'values', 'ilp64']
  code = static_library(name + '_suite', name + '_test.cpp',
    cpp_args: unwatched,
    dependencies: test_deps,
    override_options: test_options,
  )
  programs = {}
  foreach kind, lib : {'shipped': libgpublas, 'simulated': libsimulated}
    programs += {kind: executable(name + '_' + kind, link_whole: code, link_with: [suite_support, lib], dependencies: test_deps)}
  endforeach
  foreach label, setup : configurations
    checks = [name, label] in threaded ? with_threads : 'sanitize'
    test('@0@ (@1@)'.format(name, label), programs[setup[1]],
      args: setup[0], env: default_settings + setup[2], timeout: 300,
      suite: [setup[0], label in to_sanitize ? checks : []])
  endforeach
  if name in ['batch', 'routines']
    test(name + ' (stand-in)', programs['shipped'], args: 'gpu',
      env: default_settings + on_gpu + on_standin + {'GPUBLAS_PRECISION': 'exact'},
      depends: standin, suite: 'standin', timeout: 300)
    test(name + ' (stand-in, emulated)', programs['shipped'], args: 'gpu', env: default_settings + emulated + on_standin,
      depends: standin, suite: 'standin', timeout: 300)
  endif
  foreach label : name in ['batch', 'routines'] ? ['simulated, three devices', 'gpu'] : []
    setup = configurations[label]
    test('@0@ (@1@, any memory)'.format(name, label), programs[setup[1]],
      args: [setup[0], 'anywhere'], env: default_settings + setup[2], suite: setup[0], timeout: 300)
  endforeach
endforeach

# What only the GPU path promises.
foreach name : ['exceptions', 'gram']
  code = static_library(name + '_suite', name + '_test.cpp', cpp_args: unwatched, dependencies: test_deps,
    override_options: test_options)
  programs = {}
  foreach kind, lib : {'shipped': libgpublas, 'simulated': libsimulated}
    programs += {kind: executable(name + '_' + kind, link_whole: code, link_with: [suite_support, lib], dependencies: test_deps)}
  endforeach
  places = name == 'gram' ? [[], ['anywhere']] : [[]]
  foreach label, setup : configurations
    foreach where : setup[0] in ['builtin', 'host'] ? [] : places
      test('@0@ (@1@)'.format(name, ', '.join([label] + where)), programs[setup[1]],
        args: [setup[0]] + where, env: default_settings + setup[2], timeout: 300,
        suite: [setup[0], label == 'simulated' ? with_threads : []])
    endforeach
  endforeach
endforeach

device_pointers_test = executable('device_pointers_test', 'device_pointers_test.cpp',
  link_with: [suite_support, libgpublas], dependencies: test_deps, override_options: test_options)
test('device pointers', device_pointers_test, args: 'gpu', env: default_settings, suite: 'gpu')
foreach log : has_cuda ? ['', 'summary'] : []
  test('device pointers (stand-in@0@)'.format(log == '' ? '' : ', with a summary'), device_pointers_test, args: 'gpu',
    env: default_settings + on_standin + {'GPUBLAS_LOG': log}, depends: standin, suite: 'standin')
endforeach

reuse = static_library('reuse_suite', 'reuse_test.cpp', 'reuse_auto_test.cpp', cpp_args: unwatched,
  dependencies: test_deps, override_options: test_options)
programs = {}
foreach kind, lib : {'shipped': libgpublas, 'simulated': libsimulated}
  programs += {kind: executable('reuse_' + kind, link_whole: reuse, link_with: [suite_support, lib], dependencies: test_deps)}
endforeach
# Name: executor, library, settings, more suites. The caps are three and a half matrices.
foreach label, setup : {
  'simulated': ['simulated', 'simulated', {'GPUBLAS_THREADS': '2', 'GPUBLAS_DEVICES': '0,1'}, ['sanitize']],
  'simulated, auto': ['simulated', 'simulated', {'GPUBLAS_THREADS': '1', 'GPUBLAS_REUSE': '', 'SIMULATED_SERVICE': '1'}, []],
  'simulated, capped': ['simulated', 'simulated', {'GPUBLAS_THREADS': '1', 'GPUBLAS_GPU_MEMORY': '10.8%'}, []],
  'gpu': ['gpu', 'shipped', {}, []],
  'gpu, auto': ['gpu', 'shipped', {'GPUBLAS_REUSE': ''}, []],
  'gpu, capped': ['gpu', 'shipped', {'GPUBLAS_GPU_MEMORY': '34M'}, []],
}
  test('reuse (@0@)'.format(label), programs[setup[1]], args: setup[0],
    env: default_settings + on_gpu + {'GPUBLAS_REUSE': 'on'} + setup[2], suite: [setup[0]] + setup[3], timeout: 300)
endforeach

precision_test = executable('precision_test', 'precision_test.cpp', link_with: [suite_support, libgpublas],
  dependencies: test_deps, override_options: test_options)
foreach label, settings : {'exact': on_gpu, 'tf32': {'GPUBLAS_MODE': 'gpu', 'GPUBLAS_PRECISION': 'tf32'}}
  test('precision (@0@)'.format(label), precision_test, args: 'gpu', env: default_settings + settings, suite: 'gpu')
endforeach

accuracy_test = executable('accuracy_test', 'accuracy_test.cpp', link_with: [suite_support, libgpublas],
  dependencies: test_deps, override_options: test_options)
foreach precision : ['auto', 'exact', 'emulated']
  test('accuracy (@0@)'.format(precision), accuracy_test, args: 'gpu', suite: 'gpu', timeout: 300,
    env: default_settings + emulated + {'GPUBLAS_PRECISION': precision})
endforeach
if has_nvcc
  test('accuracy (stand-in)', accuracy_test, args: 'gpu', env: default_settings + emulated + on_standin + {'STANDIN': '1'},
    depends: standin, suite: 'standin')
endif

test('errors',
  executable('errors_test', 'errors_test.cpp', link_with: libgpublas, dependencies: test_deps,
    override_options: test_options),
  env: default_settings, suite: 'sanitize',
)
