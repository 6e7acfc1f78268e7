# Sanitizers make frames larger.
watched_by = {'executor': with_threads, 'caller_queue': with_threads, 'worker_pool': with_threads, 'stack': []}
foreach name : ['checks', 'copy', 'executor', 'faults', 'machines', 'plan', 'ranks', 'router', 'settings', 'stack', 'caller_queue', 'worker_pool']
  test(name,
    executable(name + '_test', name + '_test.cpp',
      include_directories: private_headers,
      link_with: [bench_problems, internals, simulator],
      dependencies: test_deps,
      override_options: test_options,
    ),
    env: default_settings,
    suite: ['unit', watched_by.get(name, 'sanitize')],
    timeout: 300,
    priority: name == 'faults' ? 1 : 0,  # the longest
  )
endforeach
