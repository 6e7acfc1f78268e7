test('installed tree', find_program('tree_test.sh'),
  args: meson.project_build_root(), env: default_settings, depends: [libgpublas, command], suite: 'install', timeout: 120)

foreach heading : ['pkg-config', 'gfortran', 'CMake', 'CMake\'s FindBLAS', 'CMake\'s FindLAPACK', 'Meson']
  test('finding gpublas with ' + heading, find_program('consumer_test.sh'),
    args: [meson.project_source_root(), heading, meson.project_build_root()],
    env: default_settings, depends: [libgpublas, command], suite: 'install', timeout: 120)
endforeach

if has_cuda
  test('finding CUDA', find_program('toolkit_test.sh'),
    args: [command.full_path(), on_standin['LD_LIBRARY_PATH']],
    env: default_settings, depends: [libgpublas, command, standin], suite: 'install', timeout: 120)
endif
