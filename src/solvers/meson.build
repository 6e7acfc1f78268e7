solver_sources = files(
  'block_factors.cpp',
  'checks.cpp',
  'eigenpairs.cpp',
  'grading.cpp',
  'limited_pivoting.cpp',
  'lu_panels.cpp',
  'polar.cpp',
  'products.cpp',
  'refinement.cpp',
  'reflectors.cpp',
  'saved_input.cpp',
  'solve.cpp',
  'sorted_qr.cpp',
  'spectrum.cpp',
  'square_svd.cpp',
  'stored_triangle.cpp',
  'task.cpp',
  'transfers.cpp',
  'workspace.cpp',
)
foreach family : solver_families
  solver_sources += files(family + '.cpp')
endforeach
