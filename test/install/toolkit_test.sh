#!/bin/sh
# Finding CUDA's libraries, with the stand-ins as a CUDA 12 that is not on the loader's path.
# usage: toolkit_test.sh COMMAND STANDIN_FOLDER
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
! ldconfig -p 2>/dev/null | grep -q libcublas.so.12 || skip 'a real cuBLAS 12 is on the path'

mkdir -p "$root/driver" "$root/a toolkit/lib64" "$root/conda/lib"
cp "$2/libcuda.so.1" "$root/driver"
for folder in "$root/a toolkit/lib64" "$root/conda/lib"; do
  cp "$2/libcublas.so.13" "$folder/libcublas.so.12"
  cp "$2/libcusolver.so.12" "$folder/libcusolver.so.11"
done
unset CUDA_HOME CUDA_PATH
export LD_LIBRARY_PATH="$root/driver" STANDIN_CUDA_12=1
command=$1

# The rest is measurements, which take long on the stand-in.
info() { env "$@" "$command" info | sed '/^The GPU is faster/q'; }

info | expect 'none is usable +no cuBLAS 12 or 13 .* CUDA_HOME or CUDA_PATH'
info CUDA_HOME="$root/a toolkit/" CUDA_PATH="$root/conda" |
  expect 'cuBLAS +12.0.0, .*/a toolkit/+lib64/libcublas.so.12$' 'cuSOLVER .*/a toolkit/+lib64/libcusolver.so.11$'
info CUDA_HOME="$root/nothing" CUDA_PATH=" $root/conda " | expect 'cuBLAS .*/conda/lib/libcublas.so.12$'
info CUDA_HOME="$root/a toolkit" LD_LIBRARY_PATH="$root/driver:$root/conda/lib" |
  expect 'cuBLAS .*/conda/lib/libcublas.so.12$' 'cuSOLVER .*/conda/lib/libcusolver.so.11$'
