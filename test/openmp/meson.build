if has_cuda and has_stubs
  with_teams = executable('with_teams', 'program.c', dependencies: [openblas, maths, system_deps])
  foreach runtime : ['gcc', 'llvm', 'intel', 'renamed', 'openblas']
    test('OpenMP teams (@0@)'.format(runtime), find_program('teams_test.sh'),
      args: [runtime, libgpublas, meson.project_build_root(), with_teams],
      env: default_settings + on_standin, depends: standin, suite: 'standin', timeout: 300)
  endforeach
endif
