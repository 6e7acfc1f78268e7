#!/bin/sh
# Includes point one way: core <- cpu, host, gpu <- route <- abi <- cli. usage: includes_test.sh SOURCE_FOLDER
set -eu
cd "$1"
status=0

for folder in *; do
  [ -d "$folder" ] || continue
  case $folder in
    core) allowed=core ;;
    cpu | host | gpu) allowed="core|$folder" ;;
    route) allowed='core|cpu|host|gpu|route' ;;
    abi) allowed='core|cpu|host|gpu|route|abi' ;;
    cli) allowed='core|cpu|host|gpu|route|abi|cli' ;;
    *) allowed='no folder, until this one has a place in the order' ;;
  esac
  grep -rnE '^ *# *include *("|<(core|cpu|host|gpu|route|abi|cli)/)' "$folder" | grep -vE "include \"($allowed)/[a-z0-9_/]+\.h\"" && status=1
done

# The benchmark's peers call cuBLAS as a program would.
grep -rnE '^ *# *include *(<cu(da|blas|solver)|"gpu/cuda/)' . | grep -vE '^\./(gpu/cuda/|cli/bench/cublas_peers\.cpp)' && status=1

[ $status = 0 ] || echo 'These includes point the wrong way.'
exit $status
