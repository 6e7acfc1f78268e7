names = ['channel_queue', 'channel', 'checks', 'copies', 'copy', 'executor', 'faults', 'plan', 'ranks',
  'cost_model', 'router', 'settings', 'stack', 'validation', 'worker_pool', 'write_watch']
sources = []
listed = ''
foreach name : names
  sources += name + '_test.cpp'
  listed += 'EACH(@0@)'.format(name)
endforeach
unit_tests = executable('unit_tests', 'main.cpp', sources,
  cpp_args: '-DGPUBLAS_UNIT_TESTS=' + listed,
  include_directories: private_headers,
  link_with: [problems, internals, simulator],
  dependencies: test_deps,
  override_options: test_options,
)

# Sanitizers make frames larger.
watched_by = {'channel_queue': with_threads, 'copies': with_threads, 'executor': with_threads, 'worker_pool': with_threads, 'stack': []}
foreach name : names
  test(name, unit_tests,
    args: name,
    env: default_settings + {'TRACES': meson.current_source_dir() / 'traces'},
    suite: ['unit', watched_by.get(name, 'sanitize')],
    timeout: 300,
    priority: name == 'faults' ? 1 : 0,  # the longest
  )
endforeach
