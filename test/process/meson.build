odd_blas = {}
maths = meson.get_compiler('c').find_library('m')
oddities = {
  'plain': [], 'wide': '-DILP64', 'f2c': '-DF2C_RESULTS', 'intel': '-DHIDDEN_RESULTS', 'looping': '-DCALLS_CBLAS',
  'opaque': ['-DOPAQUE', '-DILP64'],
  'suffixed': ['-DILP64', '-Ddgemm_=dgemm_64_', '-Disamax_=isamax_64_', '-Dsdot_=sdot_64_',
    '-Dcblas_sdot=cblas_sdot64_'],
}
foreach name, oddity : oddities
  odd_blas += {name: shared_library(name + '_blas', 'fixtures/odd_blas.c', c_args: oddity, dependencies: maths,
    link_args: name == 'wide' ? '-Wl,--hash-style=sysv' : [], override_options: 'b_lundef=false')}
endforeach

# By name: the library, and how the caller is compiled and linked. The GOT entries of some are read-only.
callers = []
foreach name, setup : {
  'plain': ['plain', [], []], 'wide': ['wide', '-fno-plt', []], 'f2c': ['f2c', [], '-Wl,-z,now'],
  'intel': ['intel', [], []], 'opaque': ['opaque', [], []],
  'lazy_wide': ['wide', '-DLAZY', '-Wl,-z,lazy'], 'lazy_f2c': ['f2c', '-DLAZY', '-Wl,-z,lazy'],
}
  callers += shared_library(name + '_caller', 'fixtures/caller.c', c_args: [oddities[setup[0]], setup[1]],
    link_args: setup[2], link_with: odd_blas[setup[0]])
endforeach
callers += shared_library('relinked_caller', 'fixtures/caller.c', c_args: '-DRELINKED',
  link_with: [libgpublas, odd_blas['f2c']])

dispatcher = shared_library('dispatcher', 'fixtures/dispatcher.c', dependencies: system_deps)
stubborn_blas = shared_library('stubborn_blas', 'fixtures/stubborn_blas.c', dependencies: system_deps)

scenes = executable('scenes',
  'scenes/beside_cuda.cpp',
  'scenes/calls.cpp',
  'scenes/environment.cpp',
  'scenes/lifetime.cpp',
  'scenes/main.cpp',
  'scenes/operands.cpp',
  'scenes/soak.cpp',
  'scenes/starting.cpp',
  'scenes/threads.cpp',
  link_with: libgpublas,
  dependencies: test_deps,
  override_options: test_options,
)

fixtures = {
  'LIBRARY': libgpublas,
  'SIMULATED': libsimulated,
  'DEMO': demo,
  'DEMO_RELINKED': demo_relinked,
  'STEPS': executable('steps', 'fixtures/steps.c', dependencies: [openblas, system_deps]),
  'OPEN_PLUGIN': executable('open_plugin', 'fixtures/open_plugin.c', dependencies: system_deps),
  'PLUGIN': shared_library('plugin', 'fixtures/plugin.c', link_with: odd_blas['plain']),
  'HANDLER': shared_library('handler', 'fixtures/handler.c'),
  'PLAIN_BLAS': odd_blas['plain'],
  'WIDE_BLAS': odd_blas['wide'],
  'SUFFIXED_BLAS': odd_blas['suffixed'],
  'BOOKENDS': shared_library('bookends', 'fixtures/bookends.c', include_directories: public_headers,
    dependencies: system_deps, override_options: 'b_lundef=false'),
  'FORCE_GPU': executable('force_gpu', 'fixtures/force_gpu.c', dependencies: system_deps),
  'REOPEN': executable('reopen', 'fixtures/reopen.c', dependencies: system_deps),
  'STARVE': shared_library('starve', 'fixtures/starve.c', dependencies: system_deps),
  'SCENES': scenes,
  'COMMAND': command,
  'F2C_BLAS': odd_blas['f2c'],
  'LOOPING_BLAS': odd_blas['looping'],
  'USE_PLUGINS': executable('use_plugins', 'fixtures/use_plugins.c', dependencies: system_deps),
  'DISPATCHER': dispatcher,
  'USE_DISPATCHER': executable('use_dispatcher', 'fixtures/use_dispatcher.c', link_with: dispatcher),
  'SERIAL': executable('serial', 'fixtures/serial_lapack.c', c_args: '-DPROGRAM', dependencies: system_deps,
    link_with: shared_library('serial_lapack', 'fixtures/serial_lapack.c')),
  'STUBBORN': executable('stubborn', 'fixtures/stubborn_blas.c', c_args: '-DPROGRAM', dependencies: system_deps,
    link_with: stubborn_blas),
}
foreach name, bytes : {'STACKS': '1', 'STACKS_WITH_LOCALS': '16777216'}
  fixtures += {name: executable(name.to_lower(), 'fixtures/stacks.c', c_args: '-DLOCAL_BYTES=' + bytes,
    link_with: libgpublas, dependencies: system_deps)}
endforeach
if has_cuda
  fixtures += {'PROFILER': shared_library('profiler', 'fixtures/profiler.c', c_args: cuda_args)}
endif
fixture_env = default_settings + {'FIXTURES': meson.current_build_dir()}
fixture_targets = [callers, load_hook]
foreach variable, target : fixtures
  fixture_env += {variable: target.full_path()}
  fixture_targets += target
endforeach

child = static_library('child', 'child.cpp', dependencies: test_deps, override_options: 'optimization=0')
process_tests = {}
foreach name : ['callers', 'conduct', 'faults', 'guest', 'offload']
  process_tests += {name: executable(name + '_test', name + '_test.cpp',
    link_with: child, dependencies: test_deps, override_options: 'optimization=0')}
endforeach

foreach name : ['callers', 'guest']
  test(name, process_tests[name], env: fixture_env, depends: fixture_targets, suite: 'process', timeout: 300)
endforeach
# These are about CUDA in the process.
foreach kind : ['simulated', 'gpu']
  test('offload (@0@)'.format(kind), process_tests['offload'],
    args: kind, env: fixture_env + {'GPUBLAS_SERVICE': 'off'}, depends: fixture_targets, suite: kind, timeout: 300)
endforeach

# Name: the machine, its suite, and settings.
foreach name, setup : {
  'cpu': ['cpu', 'process', {}],
  'stand-in': ['stand-in', 'standin', on_standin],
  'stand-in, no service': ['stand-in', 'standin', on_standin + {'GPUBLAS_SERVICE': 'off'}],
  'gpu': ['gpu', 'gpu', {}],
  'gpu, no service': ['gpu', 'gpu', {'GPUBLAS_SERVICE': 'off'}],
}
  suite = setup[1]
  test('conduct (@0@)'.format(name), process_tests['conduct'],
    args: setup[0], env: fixture_env + {'GPUBLAS_SIMD': ''} + setup[2],
    depends: [scenes, command, suite == 'standin' ? standin : []],
    # On a GPU it fills the memory, so it runs alone: first, or every later test would wait for the others.
    is_parallel: suite != 'gpu', priority: suite == 'gpu' ? 2 : 1,
    suite: suite == 'gpu' ? suite : [suite, with_threads], timeout: 600)
endforeach
# It starts a thousand processes, and scribbling on their large buffers would double its time.
test('faults in whole programs', process_tests['faults'],
  env: fixture_env + on_standin + {'MALLOC_PERTURB_': '0'}, depends: [fixture_targets, standin], suite: 'standin', timeout: 300, priority: 1)

test('libraries that share our names', find_program('namesakes_test.sh'), args: [libgpublas, libsimulated],
  env: default_settings, suite: 'process', timeout: 120)
test('plugins', find_program('plugins_test.sh'),
  args: [libgpublas, executable('host_plugins', 'fixtures/host_plugins.c', dependencies: system_deps)],
  env: default_settings, depends: load_hook, suite: 'process', timeout: 120)

probe_test = executable('probe_test', 'probe_test.cpp', link_with: [internals, device],
  include_directories: private_headers, dependencies: test_deps, override_options: 'optimization=0')
system_libraries = '/usr/lib' / host_machine.cpu_family() + '-linux-gnu'
foreach library, bits : {
  'libopenblas.so.0': '32', 'blas/libblas.so.3': '32', 'lapack/liblapack.so.3': '32',
  'blas64/libblas64.so.3': '64', 'lapack64/liblapack64.so.3': '64',
}
  test('probes of ' + library, probe_test, args: [library.contains('/') ? system_libraries / library : library, bits],
    env: default_settings, suite: 'process')
endforeach

test('finding LAPACK', find_program('lapack_test.sh'),
  args: [libgpublas, files('fixtures/solve.c'), odd_blas['plain'], libsimulated,
    has_nvcc ? on_standin['LD_LIBRARY_PATH'] : []],
  env: default_settings, depends: standin, suite: 'process')

if has_nvcc
  test('choosing the arithmetic', find_program('arithmetic_test.sh'),
    args: [command.full_path(), meson.project_build_root() / 'venv/bin/python'],
    env: default_settings + on_standin, depends: [command, libgpublas, standin], suite: 'standin')
endif
