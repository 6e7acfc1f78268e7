python_env = default_settings + {'PYTHONPATH': python_path, 'HANDLER': fixture_env['HANDLER']}
foreach kind, settings : {'stand-in': on_standin, 'gpu': {}}
  test('the Python package (@0@)'.format(kind), find_program('package_test.sh'),
    args: [wheels / 'bin/python', kind == 'gpu' ? has_gpu.full_path() : 'true'],
    depends: [command, libgpublas, python_package, fixtures['HANDLER'], has_gpu, kind == 'gpu' ? [] : standin],
    env: python_env + settings + {'EXPECTED_GPU': has_nvcc ? 'yes' : ''},
    suite: kind == 'gpu' ? kind : 'programs', timeout: 600, priority: kind == 'gpu' ? 0 : 1)
endforeach
