demo = executable('demo', 'demo.c', dependencies: openblas)
demo_relinked = executable('demo_relinked', 'demo.c', dependencies: gpublas_dep)
