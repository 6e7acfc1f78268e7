demo = executable('demo', 'demo.c', dependencies: openblas)
demo_relinked = executable('demo_relinked', 'demo.c', dependencies: gpublas_dep)

foreach kind, lib : {'': libgpublas, '_simulated': libsimulated}
  example = executable('conjugate_gradients' + kind, 'conjugate_gradients.c',
    include_directories: public_headers, link_with: lib, dependencies: cpp.find_library('m'))
  test('conjugate gradients' + kind, example, args: '200', env: default_settings + {'GPUBLAS_MODE': 'gpu'},
    suite: kind == '' ? 'demo' : 'simulated')
endforeach
executable('small_calls', 'small_calls.c', dependencies: [openblas, system_deps])
