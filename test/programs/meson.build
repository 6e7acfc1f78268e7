wheels = meson.project_build_root() / 'venv'

foreach package : ['numpy', 'scipy']
  foreach kind, settings : {'programs': {}, 'gpu': {'GPUBLAS_MODE': 'gpu'}}
    test('@0@\'s own tests (@1@)'.format(package, kind), find_program('wheel_test.sh'),
      args: [command.full_path(), wheels / 'bin/python', package, has_gpu.full_path()],
      depends: [command, libgpublas, has_gpu], env: default_settings + settings, suite: kind, timeout: 600)
  endforeach
endforeach

foreach recipe : ['C', 'Fortran', 'NumPy and SciPy from PyPI', 'NumPy and SciPy from Debian', 'R', 'Octave', 'MPI', 'Moving from NVBLAS']
  foreach kind, library : {'simulated': libsimulated, 'gpu': libgpublas}
    test('recipe for @0@ (@1@)'.format(recipe, kind), find_program('recipe_test.sh'),
      args: [files('../../docs/recipes.md'), recipe, meson.project_build_root(), library.full_path(), has_gpu.full_path()],
      depends: [command, libgpublas, library, has_gpu], env: default_settings,
      suite: kind == 'gpu' ? kind : 'programs', timeout: 300, is_parallel: recipe != 'MPI' or kind == 'gpu')
  endforeach
endforeach

test('ScaLAPACK', find_program('scalapack_test.sh'), args: libsimulated, env: default_settings, suite: 'programs',
  is_parallel: false, timeout: 300)

scripts = [['forked_pool.py', 'numpy', 'programs'], ['forked_pool.py', 'numpy', 'gpu'], ['beside_torch.py', 'torch', 'gpu'],
  ['structured_matrices.py', 'scipy', 'programs', ['32', 'fdFD']], ['structured_matrices.py', 'scipy', 'gpu', ['600', 'fdFD']]]
test('thread_limits.py', find_program('script_test.sh'),
  args: [command.full_path(), wheels / 'bin/python', files('thread_limits.py'), 'true', 'threadpoolctl'],
  depends: [command, libgpublas], env: default_settings + {'GPUBLAS_MODE': 'cpu'}, suite: 'programs', timeout: 300)
test('spinning.py', find_program('script_test.sh'),
  args: [command.full_path(), wheels / 'bin/python', files('spinning.py'), 'true', 'scipy'],
  depends: [command, libgpublas, standin], env: default_settings + on_standin + {'OPENBLAS_THREAD_TIMEOUT': ''},
  suite: 'programs', is_parallel: false, priority: 2, timeout: 300)
test('summary.py', find_program('script_test.sh'),
  args: [command.full_path(), wheels / 'bin/python', files('summary.py'), 'true', 'scipy', command.full_path()],
  depends: [command, libgpublas], env: default_settings, suite: 'programs', timeout: 300)
test('the benchmark of whole programs', find_program('race_test.sh'),
  args: [command.full_path(), wheels / 'bin/python', files('../../bench/race.py')],
  depends: [command, libgpublas], env: default_settings, suite: 'programs', timeout: 300)
test('the race of applications', find_program('applications_test.sh'),
  args: [command.full_path(), wheels / 'bin/python', files('../../bench/race.py')],
  depends: [command, libgpublas, standin], env: default_settings + on_standin, suite: 'programs', timeout: 600)
test('the figures of the docs', find_program('figures_test.sh'),
  args: [command.full_path(), files('../../bench/figures.py'), wheels / 'bin/python'],
  depends: [command, libgpublas], env: default_settings, suite: 'programs', timeout: 300)
test('the benchmark of HPL and ScaLAPACK', find_program('cluster_test.sh'),
  args: [command.full_path(), files('../../bench/cluster.py')],
  depends: [command, libgpublas, standin], env: default_settings + on_standin, suite: 'programs', is_parallel: false,
  timeout: 300)
test('two wheels with an OpenBLAS each', find_program('script_test.sh'),
  args: [command.full_path(), wheels / 'bin/python', files('../libraries/side_by_side.py'), 'true', 'cvxopt'],
  depends: [command, libgpublas, python_package], env: default_settings + {'PYTHONPATH': python_path}, suite: 'programs', timeout: 300)

foreach setup : scripts
  test('@0@ (@1@)'.format(setup[0], setup[2] == 'gpu' ? 'gpu' : 'stand-in'), find_program('script_test.sh'),
    args: [command.full_path(), wheels / 'bin/python', files(setup[0]), has_gpu.full_path(), setup[1], setup.get(3, [])],
    depends: [command, libgpublas, has_gpu, setup[2] == 'gpu' ? [] : standin],
    env: default_settings + (setup[2] == 'gpu' ? {} : on_standin + {'MALLOC_PERTURB_': '0'}),
    suite: setup[2], timeout: 1200, priority: setup[2] == 'gpu' ? 0 : 1)
endforeach
