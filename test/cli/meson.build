test('benchmark', command,
  args: ['bench', '--seconds=0', '--peers=gpublas,builtin,openblas,nvblas,copy,resident,floor',
         'zgemm:70x50x60:CN:beta=2:pad=1', 'sgemm:100', 'sdot:1e4', 'saxpy:100:pad=2', 'snrm2:100', 'isamax:100',
         'dasum:99', 'cgemv:30x40x1:c', 'sgemmtr:30:tn', 'zhemm:30x20x1:right:upper', 'zherk:30:c', 'csyr2k:30', 'dtrmm:40:t',
         'ztrsm:40:right:c:upper', 'zher2k:30:beta=2', 'zhemv:40:upper:promised', 'ctrsv:40:c:pinned', 'sger:30x20x1',
         'dswap:50', 'dgemm:30x20x10:tn:row', 'dgemm:20:batch=5:fresh'],
  env: default_settings,
  depends: libgpublas,
  timeout: 120,
)

test('command',
  executable('command_test', 'command_test.cpp', link_with: child, dependencies: test_deps, override_options: 'optimization=0'),
  env: fixture_env, depends: fixture_targets, suite: 'process', timeout: 120)

foreach child : ['musl', 'python'] + (sanitized ? [] : ['sanitized'])
  test('a child of gpublas run (@0@)'.format(child), find_program('children_test.sh'),
    args: [command.full_path(), child], env: default_settings, depends: [command, libgpublas], suite: 'process')
endforeach
