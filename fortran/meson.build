# One source file is assembled from the templates and installed, so that any Fortran compiler can use it.
interfaces = []
foreach p, r : {'s': 's', 'd': 'd', 'c': 's', 'z': 'd'}
  kind = r == 's' ? '(c_float)' : '(c_double)'
  if p == r
    words = {'T': 'real' + kind, 'rp': p, 'pr': p, 'u': '', 'sy': 'sy', 's': 's', 'or': 'or'}
  else
    words = {'T': 'complex' + kind, 'rp': r + p, 'pr': p + r, 'u': 'u', 'sy': 'he', 's': 'h', 'or': 'un'}
  endif
  text = '\n'.join([fs.read('every_precision.f90.in'), fs.read('lapack.f90.in'), fs.read(p == r ? 'real.f90.in' : 'complex.f90.in')])
  foreach placeholder, word : words + {'p': p, 'r': r, 'R': 'real' + kind}
    text = text.replace('@' + placeholder + '@', word)
  endforeach
  interfaces += text
endforeach

module_dir = get_option('includedir') / 'gpublas'
fortran_module = configure_file(
  input: 'gpublas.f90.in',
  output: 'gpublas.f90',
  configuration: {'INTERFACES': '\n'.join(interfaces)},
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
