controls = shared_module('r_controls', 'controls.c', include_directories: public_headers)

foreach script : ['factors_test.R', 'models_test.R']
  test(script + ' (simulated)', find_program('run.sh'), args: [libsimulated, 'true', script, controls, '16'],
    env: default_settings + {'OPENBLAS_NUM_THREADS': '1'}, suite: 'programs', timeout: 300)
  test(script + ' (stand-in)', find_program('run.sh'), args: [libgpublas, has_gpu, script, controls, '60'],
    depends: standin, env: default_settings + on_standin, suite: 'programs', timeout: 300)
  test(script + ' (gpu)', find_program('run.sh'), args: [libgpublas, has_gpu, script, controls, '130'],
    env: default_settings, suite: 'gpu', timeout: 600)
endforeach

test('R after a fault', find_program('faults_test.sh'), args: libsimulated, env: default_settings, suite: 'programs',
  timeout: 300)
if has_stubs
  test('namesakes of R\'s routines', find_program('namesakes_test.sh'), args: libsimulated, env: default_settings,
    suite: 'process')
endif
