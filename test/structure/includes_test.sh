#!/bin/sh
# Includes point one way: os <- core <- cpu, host, gpu <- solvers, canonical <- service <- route <- abi <- cli.
# usage: includes_test.sh SOURCE_FOLDER
set -eu
cd "$1"
status=0

for folder in *; do
  [ -d "$folder" ] || continue
  case $folder in
    os) allowed=os ;;
    core) allowed='os|core' ;;
    cpu | host | gpu) allowed="os|core|$folder" ;;
    solvers) allowed='os|core|gpu|solvers' ;;
    canonical) allowed='os|core|cpu|canonical' ;;
    service) allowed='os|core|gpu|solvers|service' ;;
    route) allowed='os|core|cpu|host|gpu|solvers|canonical|service|route' ;;
    abi) allowed='os|core|cpu|host|gpu|solvers|canonical|service|route|abi' ;;
    cli) allowed='os|core|cpu|host|gpu|solvers|canonical|service|route|abi|cli' ;;
    *) allowed='no folder, until this one has a place in the order' ;;
  esac
  grep -rnE '^ *# *include *("|<(os|core|cpu|host|gpu|solvers|canonical|route|abi|cli)/)' "$folder" --include='*.h' --include='*.cpp' |
    grep -vE "include \"(($allowed)/[a-z0-9_/]+\.h|routines/[a-z0-9_]+\.inc)\"" && status=1
done

# The benchmark's peers call cuBLAS as a program would.
grep -rnE '^ *# *include *(<cu(da|blas|solver)|"gpu/cuda/)' . | grep -vE '^\./(gpu/cuda/|cli/bench/cublas_peers\.cpp)' && status=1

# The engine runs any plan, so it must not know the planners; and plans know neither.
grep -rn 'include "gpu/planners/' gpu/engine gpu/plan && status=1
grep -rn 'include "gpu/engine/' gpu/planners gpu/plan && status=1

# Only os/ knows the system. The service and the command's `run` and `bench` are for Linux alone.
grep -rnE '_WIN32|__linux|include *(<(windows|unistd|dlfcn|sched|sys/.*)\.h>|"os/(linux|windows)/)' . |
  grep -vE '^\./(os/|service/|cli/bench/|cli/(run|reporter)\.cpp)' && status=1

[ $status = 0 ] || echo 'These includes point the wrong way.'
exit $status
