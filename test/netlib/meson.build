foreach label, blas : {'builtin': 'builtin', 'host': 'libopenblas.so.0'}
  test('Netlib BLAS (@0@)'.format(label), find_program('blas.sh'),
    args: libgpublas, env: default_settings + {'GPUBLAS_CPU_BLAS': blas}, suite: 'netlib', timeout: 300)
endforeach

foreach precision : ['s', 'd', 'c', 'z']
  test('Netlib LAPACK (@0@)'.format(precision), find_program('lapack.sh'),
    args: [libgpublas, precision], env: default_settings + {'GPUBLAS_CPU_BLAS': 'builtin'}, suite: 'netlib', timeout: 600)
endforeach

test('interface', find_program('interface.sh'),
  args: [libgpublas, meson.project_source_root() / 'include/gpublas'], suite: 'netlib')
