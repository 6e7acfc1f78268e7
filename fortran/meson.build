# The source is installed, so that any Fortran compiler can use it.
module_dir = get_option('includedir') / 'gpublas'
fortran_module = configure_file(
  input: ['gpublas.f90.in', generator_inputs],
  output: 'gpublas.f90',
  command: [generate, 'gpublas.f90', '@INPUT0@'],
  capture: true,
  install_dir: module_dir,
)

# Each compiler has its own format for compiled modules, and this one is gfortran's.
if has_fortran and meson.get_compiler('fortran').get_id() == 'gcc'
  custom_target('gpublas.mod',
    input: fortran_module,
    output: 'gpublas.mod',
    command: [meson.get_compiler('fortran').cmd_array(), '-fsyntax-only', '-J', '@OUTDIR@', '@INPUT@'],
    install: true,
    install_dir: module_dir,
  )
endif
