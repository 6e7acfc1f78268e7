on_host = {'GPUBLAS_CPU_BLAS': 'libopenblas.so.0'}
foreach label, settings : {'builtin': {'GPUBLAS_CPU_BLAS': 'builtin'}, 'host': on_host, 'forwarded': on_host + {'GPUBLAS_LOG': 'off'}}
  test('Netlib BLAS (@0@)'.format(label), find_program('blas.sh'),
    args: libgpublas, env: default_settings + settings, suite: 'netlib', timeout: 300)
endforeach

test('Netlib BLAS (simulated)', find_program('blas.sh'),
  args: libsimulated, env: default_settings + {'GPUBLAS_MODE': 'gpu', 'GPUBLAS_THREADS': '1'},
  suite: ['netlib', 'simulated'], timeout: 600)
foreach label, settings : {'gpu': {'GPUBLAS_MODE': 'gpu'}, 'gpu, emulated': emulated}
  test('Netlib BLAS (@0@)'.format(label), find_program('blas.sh'),
    args: [libgpublas, has_gpu.full_path()], depends: has_gpu, env: default_settings + settings,
    suite: ['netlib', 'gpu'], timeout: 600)
endforeach

foreach precision : ['s', 'd', 'c', 'z']
  test('Netlib LAPACK (@0@)'.format(precision), find_program('lapack.sh'),
    args: [libgpublas, precision], env: default_settings + {'GPUBLAS_CPU_BLAS': 'builtin'}, suite: 'netlib', timeout: 600)
  test('Netlib solvers (@0@, simulated)'.format(precision), find_program('solvers.sh'),
    args: [libsimulated, precision], env: default_settings + {'GPUBLAS_MODE': 'gpu', 'GPUBLAS_THREADS': '1'},
    suite: ['netlib', 'simulated'], timeout: 600)
  test('Netlib solvers (@0@, gpu)'.format(precision), find_program('solvers.sh'),
    args: [libgpublas, precision, has_gpu.full_path()], depends: has_gpu,
    env: default_settings + {'GPUBLAS_MODE': 'gpu'}, suite: ['netlib', 'gpu'], timeout: 600)
endforeach

test('interface', find_program('interface.sh'),
  args: [libgpublas, meson.project_source_root() / 'include/gpublas', meson.project_build_root() / 'include/gpublas'], suite: 'netlib')
