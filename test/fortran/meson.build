test('Fortran prototypes', find_program('prototypes_test.sh'),
  args: [fortran_module, meson.project_source_root() / 'include/gpublas', generated_headers['f77blas.h'], generated_headers['f77lapack.h']], suite: 'fortran')

programs = {'module': [fortran_module, 'module_test.f90'], 'plain': 'plain_test.f'}
foreach name, sources : programs
  if has_fortran
    program = executable(name + '_test', sources,
      fortran_args: meson.get_compiler('fortran').get_supported_arguments('-Wno-compare-reals', '-Wno-function-elimination'),
      link_with: libgpublas,
    )
    test('Fortran ' + name, program, env: default_settings, suite: 'fortran')
  else
    test('Fortran ' + name, find_program('sh'), args: ['-c', 'echo skipped: no Fortran compiler; exit 77'], suite: 'fortran')
  endif
endforeach
