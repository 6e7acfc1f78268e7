contract = static_library('contract', 'contract_test.cpp', 'drivers_test.cpp', 'pivoted_cholesky_test.cpp',
  'sylvester_test.cpp',
  cpp_args: unwatched,
  include_directories: private_headers,
  dependencies: test_deps,
  override_options: test_options,
)
programs = {}
foreach kind, lib : {'shipped': libgpublas, 'simulated': libsimulated}
  programs += {kind: executable('contract_' + kind, link_whole: contract,
    link_with: [suite_support, problems, device, internals, lib], dependencies: test_deps)}
endforeach
foreach label : ['host', 'simulated, three devices', 'simulated, through the service', 'gpu', 'gpu, twice']
  setup = configurations[label]
  # The cap of the BLAS suites would keep large problems off the GPU.
  test('LAPACK (@0@)'.format(label), programs[setup[1]],
    args: setup[0], env: default_settings + setup[2] + {'GPUBLAS_GPU_MEMORY': ''}, timeout: 300,
    suite: [setup[0], label in to_sanitize ? 'sanitize' : []])
endforeach

# Each host has its own ways, and the GPU's results must not depend on them.
other_hosts = {
  'Netlib': '/usr/lib' / run_command(cpp.cmd_array(), '-print-multiarch', check: false).stdout().strip() / 'lapack/liblapack.so.3',
  'oneMKL': meson.project_build_root() / 'venv/lib/libmkl_rt.so.3',
}
foreach name, path : other_hosts
  test('LAPACK (simulated, on @0@)'.format(name), programs['simulated'], args: 'simulated',
    env: default_settings + configurations['simulated'][2] + {'GPUBLAS_CPU_BLAS': path, 'MKL_THREADING_LAYER': 'sequential'},
    suite: 'simulated', timeout: 300)
endforeach

canonical = static_library('canonical_suite', 'canonical_test.cpp', cpp_args: unwatched,
  include_directories: private_headers, dependencies: test_deps, override_options: test_options)
foreach kind, lib : {'shipped': libgpublas, 'simulated': libsimulated}
  programs += {kind: executable('canonical_' + kind, link_whole: canonical,
    link_with: [suite_support, problems, device, internals, lib], dependencies: test_deps)}
endforeach
test('canonical forms (simulated)', programs['simulated'], args: 'simulated',
  env: default_settings + {'GPUBLAS_THREADS': '3'}, suite: ['simulated', 'sanitize'], timeout: 300)

has_gpu = executable('has_gpu', '../netlib/has_gpu.cpp', dependencies: test_deps)
foreach suite : has_nvcc ? ['standin', 'gpu'] : []
  setup = {'env': default_settings + (suite == 'gpu' ? {} : on_standin + {'MALLOC_PERTURB_': '0'}),
    'depends': [command, libgpublas, has_gpu, suite == 'gpu' ? [] : standin], 'suite': suite, 'timeout': 600}
  label = suite == 'gpu' ? suite : 'stand-in'
  test('canonical forms (@0@)'.format(label), programs['shipped'], args: 'gpu', kwargs: setup)
  foreach script : ['one_answer.py', 'memory_limits.py']
    test('@0@ (@1@)'.format(script, label), find_program('../programs/script_test.sh'), kwargs: setup,
      args: [command.full_path(), meson.project_build_root() / 'venv/bin/python', files(script), has_gpu.full_path(), 'scipy'])
  endforeach
endforeach

if has_nvcc
  test('geev where CPU memory is scarce', find_program('scarce_memory_test.sh'),
    args: [libgpublas, meson.project_build_root() / 'venv/bin/python'],
    env: default_settings + on_standin, depends: standin, suite: 'standin', timeout: 300)
endif
