# Other people's libraries, which `./dev libraries` installs into the build folder. Without them these are skipped.
packages = meson.project_build_root() / 'libraries'
needed = [command, libgpublas, libsimulated, has_gpu, fixture_targets, python_package]
library_env = fixture_env + {'PACKAGES': packages, 'PYTHONPATH': python_path, 'HAS_GPU': has_gpu.full_path()}

foreach name : ['mkl', 'flexiblas', 'blis', 'trampoline']
  test(name, find_program('library_test.sh'), args: name, env: library_env, depends: needed, suite: 'libraries', timeout: 600)
endforeach

foreach kind, library : {'simulated': libsimulated, 'gpu': libgpublas}
  test('recipe for Julia (@0@)'.format(kind), find_program('../programs/recipe_test.sh'),
    args: [files('../../docs/recipes.md'), 'Julia', meson.project_build_root(), library.full_path(), has_gpu.full_path()],
    env: default_settings, depends: needed, suite: 'libraries', timeout: 600)
endforeach

foreach environment : ['wheels', 'conda']
  python = packages / environment / 'bin/python'
  test('packages from ' + environment, find_program('../programs/script_test.sh'),
    args: [command.full_path(), python, files('side_by_side.py'), 'true', 'torch'],
    env: library_env, depends: needed, suite: 'libraries', timeout: 900)
  foreach package : ['numpy', 'scipy', 'torch']
    test('@0@\'s tests from @1@'.format(package, environment), find_program('upstream_test.sh'),
      args: [command.full_path(), python, package],
      depends: needed, suite: 'libraries', timeout: 3600)
  endforeach
endforeach
