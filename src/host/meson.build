host_sources = files(
  'binding.cpp',
  'discovery.cpp',
  'fortran_call.cpp',
  'gate.cpp',
  'host_blas.cpp',
  'idle_threads.cpp',
  'lapack.cpp',
  has_stubs ? 'openmp_regions.cpp' : 'no_openmp.cpp',
  'openmp_team.cpp',
  'probe.cpp',
  'recognition.cpp',
  'threads.cpp',
)
