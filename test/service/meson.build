foreach suite, settings : {'standin': on_standin, 'gpu': {}}
  test('the service (@0@)'.format(suite == 'gpu' ? suite : 'stand-in'), find_program('service_test.sh'),
    args: [wheels / 'bin/python', has_gpu.full_path()],
    env: default_settings + settings + {'COMMAND': command.full_path(), 'LIBRARY': libgpublas.full_path(),
      'SCENES': scenes.full_path(), 'GPUBLAS_SERVICE_IDLE': '', 'MALLOC_PERTURB_': '0', 'OPENBLAS_NUM_THREADS': '1'},
    depends: [command, libgpublas, load_hook, scenes, has_gpu, suite == 'gpu' ? [] : standin],
    # On a GPU it fills the memory.
    is_parallel: suite != 'gpu', suite: suite, timeout: 600, priority: 1)
endforeach
