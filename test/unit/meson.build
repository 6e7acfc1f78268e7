foreach name : ['executor', 'machines', 'plan', 'ranks', 'router', 'settings', 'worker_pool']
  test(name,
    executable(name + '_test', name + '_test.cpp',
      include_directories: private_headers,
      link_with: [bench_problems, internals, simulator],
      dependencies: test_deps,
      override_options: test_options,
    ),
    env: default_settings,
    suite: 'unit',
    timeout: 300,
  )
endforeach

test('kernel sets', find_program('kernel_sets_test.sh'), args: kernel_sets, suite: 'unit')
