canonical_sources = files('form.cpp', 'freedom.cpp', 'general_eigen.cpp', 'kept_input.cpp', 'pivots.cpp',
  'reflector_signs.cpp', 'vectors.cpp')
