demo = executable('demo', 'demo.c', dependencies: openblas)
demo_relinked = executable('demo_relinked', 'demo.c', dependencies: gpublas_dep)

foreach kind, lib : {'': libgpublas, '_simulated': libsimulated}
  example = executable('conjugate_gradients' + kind, 'conjugate_gradients.c',
    include_directories: public_headers, link_with: lib, dependencies: cpp.find_library('m'))
  test('conjugate gradients' + kind, example, args: '200', env: default_settings + {'GPUBLAS_MODE': 'gpu'},
    suite: kind == '' ? 'demo' : 'simulated')
endforeach
executable('small_calls', 'small_calls.c', dependencies: [openblas, system_deps])

crowds = executable('crowds', meson.project_source_root() / 'bench/crowds.cpp',
  dependencies: [openblas, system_deps, dependency('openmp')])
test('crowds and teams', crowds,
  args: ['crowd:5:zgemm:130x90x110', 'crowd:3:dsyevd:40', 'team:2:sgemm:200:same'],
  env: default_settings + {'GPUBLAS_MODE': 'gpu', 'LD_PRELOAD': libsimulated.full_path()}, depends: libsimulated,
  suite: 'simulated')

shared_library('gpublas_recording', meson.project_source_root() / 'bench/recording_router.cpp',
  include_directories: private_headers,
  link_whole: [entry_points, internals, device],
  dependencies: system_deps,
  kwargs: library_options,
)
