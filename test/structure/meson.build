test('exported symbols', find_program('exports_test.sh'), args: [libgpublas, files('exports.txt')], suite: 'structure')
test('direction of includes', find_program('includes_test.sh'), args: meson.project_source_root() / 'src', suite: 'structure')
