host_sources = files(
  'discovery.cpp',
  'fortran_call.cpp',
  'gate.cpp',
  'host_blas.cpp',
  'hush.cpp',
  'lapack.cpp',
  'link.cpp',
  'probe.cpp',
  'recognition.cpp',
  'threads.cpp',
)
