interpreter = meson.project_build_root() / 'venv/bin/python'

# Script: arguments on the simulated device, and on a GPU.
foreach script, arguments : {
  'accuracy.py': [['3,3,3', '25', 'fdFD'], ['8,7,6', '8', 'fdFD']],
  'known_answers.py': [['36'], ['600']],
  'ordinary_input.py': [['40', 'fd'], ['500', 'fd']],
}
  test(script + ' (simulated)', find_program('run.sh'),
    args: [libsimulated, interpreter, 'true', files(script), arguments[0]],
    env: default_settings + {'OPENBLAS_NUM_THREADS': '1'}, suite: 'programs', timeout: 300)
  test(script + ' (gpu)', find_program('run.sh'),
    args: [libgpublas, interpreter, has_gpu, files(script), arguments[1]],
    env: default_settings, suite: 'gpu', timeout: 1200)
endforeach

# The simulated device's sums are too short for this one.
test('designs.py (stand-in)', find_program('run.sh'),
  args: [libgpublas, interpreter, has_gpu, files('designs.py'), '8000', '3', '6', '60'], depends: standin,
  env: default_settings + on_standin + {'STANDIN_TERM_BY_TERM': '1', 'GPUBLAS_SERVICE': 'off'},
  suite: 'programs', timeout: 300)
test('designs.py (gpu)', find_program('run.sh'),
  args: [libgpublas, interpreter, has_gpu, files('designs.py'), '8000', '3', '6', '60', '600'],
  env: default_settings, suite: 'gpu', timeout: 300)
