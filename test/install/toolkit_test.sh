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
unset CUDA_HOME CUDA_PATH VIRTUAL_ENV CONDA_PREFIX
export LD_LIBRARY_PATH="$root/driver" STANDIN_CUDA_12=1
command=$1

# A service that lingers would keep the stand-in's earlier settings.
info() { "$command" stop >/dev/null && env "$@" "$command" info --brief; }

info | expect 'none is usable +no cuBLAS 12 .* CUDA_HOME' 'what to do +pip install nvidia-cublas-cu12 '
info CUDA_HOME="$root/a toolkit/" CUDA_PATH="$root/conda" |
  expect 'cuBLAS +12.0.0, .*/a toolkit/+lib64/libcublas.so.12$' 'cuSOLVER .*/a toolkit/+lib64/libcusolver.so.11$'
info CUDA_HOME="$root/nothing" CUDA_PATH=" $root/conda " | expect 'cuBLAS .*/conda/lib/libcublas.so.12$'
info CUDA_HOME="$root/a toolkit" LD_LIBRARY_PATH="$root/driver:$root/conda/lib" |
  expect 'cuBLAS .*/conda/lib/libcublas.so.12$' 'cuSOLVER .*/conda/lib/libcusolver.so.11$'

mkdir "$root/conda/conda-meta"
info CONDA_PREFIX="$root/conda" | expect 'cuBLAS .*/conda/lib/libcublas.so.12$'

# The wheels of CUDA 12 have a folder each. Those of the program's own environment come before the loader's path.
wheels=$root/venv/lib/python3.12/site-packages/nvidia
mkdir -p "$wheels/cublas/lib" "$wheels/cusolver/lib" "$root/venv/bin"
cp "$2/libcublas.so.13" "$wheels/cublas/lib/libcublas.so.12"
cp "$2/libcusolver.so.12" "$wheels/cusolver/lib/libcusolver.so.11"
set -- "$1" "$2" 'cuBLAS .*/nvidia/cublas/lib/libcublas.so.12$' 'cuSOLVER .*/nvidia/cusolver/lib/libcusolver.so.11$'
info VIRTUAL_ENV="$root/venv" | expect "$3" "$4"
ln -s "$command" "$root/venv/bin/gpublas"
(command=$root/venv/bin/gpublas && info LD_LIBRARY_PATH="$root/driver:$root/conda/lib") | expect "$3" "$4"

# So do those beside gpublas's own wheel, but they come after the program's.
ours=$root/tools/site-packages
mkdir -p "$ours/libs"
cp -R "$wheels" "$ours"
cp "$(dirname "$1")/../libgpublas.so.0" "$ours/libs"
info LD_PRELOAD="$ours/libs/libgpublas.so.0" | expect 'cuBLAS .*/tools/site-packages/nvidia/'
(command=$root/venv/bin/gpublas && info LD_PRELOAD="$ours/libs/libgpublas.so.0") | expect 'cuBLAS .*/venv/.*/nvidia/'

# With a driver for CUDA 13 and both installed, the GPU decides.
unset STANDIN_CUDA_12
export LD_LIBRARY_PATH="$2:$root/conda/lib"
info STANDIN_GENERATION=8 | expect 'cuBLAS .*/libcublas.so.13'
info STANDIN_GENERATION=7 | expect 'cuBLAS .*/conda/lib/libcublas.so.12$'
