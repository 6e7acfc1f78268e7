test('exported symbols', find_program('exports_test.sh'),
  args: [libgpublas, files('released_symbols.txt'), exported], suite: 'structure')
test('direction of includes', find_program('includes_test.sh'), args: meson.project_source_root() / 'src', suite: 'structure')
test('kernel sets', find_program('kernel_sets_test.sh'), args: kernel_sets, suite: 'structure')
if get_option('optimization') == '3' and not sanitized and host_machine.cpu_family() == 'x86_64'
  test('small calls read no table', find_program('small_calls_test.sh'), args: libgpublas, suite: 'structure')
endif
