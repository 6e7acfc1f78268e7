# All that derives from the descriptions is made as the build is configured, and again whenever one of these changes.
generator_inputs = files('blas.ini', 'lapack.ini', 'linpack.ini', 'blas_tables.py', 'description.py', 'entries.py',
  'fortran_module.py', 'generate.py', 'interface.py', 'solver_tables.py')
python = find_program('python3', native: true)
generate = [python, '-B', files('generate.py')]

foreach name : [
  'enumerators', 'traits', 'host_calls', 'cublas_imports', 'cublas_calls',
  'solver_limits', 'solver_arguments', 'solver_parameters', 'solvers', 'stub_count',
  'level1_entries', 'level2_entries', 'level3_entries', 'batch_entries', 'lapack_entries',
]
  configure_file(input: generator_inputs, output: name + '.inc', command: [generate, name + '.inc'], capture: true)
endforeach

routine_symbols = run_command(generate, 'symbols', check: true).stdout().split()
solver_families = run_command(generate, 'families', check: true).stdout().split()
