# shellcheck shell=sh
# Sourced with the library's path in $1. Makes it the libblas.so.3 of what then runs, in a scratch folder.

# Where Debian's packages put Netlib's own builds, whichever alternatives are selected.
netlib=/usr/lib/$(cc -print-multiarch)

skip_without() {
  [ -e "$netlib/$1" ] && return
  echo "skipped: Debian's $2 is not installed"
  exit 77
}

left_the_gpu() {
  [ "$place" = gpu ] && grep -E '^gpublas: [a-z0-9]+ +(host|builtin) ' output | grep -v 'no GPU path'
}

# A log would keep small calls from being forwarded to the host, so that path is tested without one.
ran_in_place() {
  [ "$GPUBLAS_LOG" = off ] || grep -qE "^gpublas: [a-z0-9]+ +$place " output
}

# The programs exit with 0 when they fail, so their output decides. They print at least $2 lines like $1.
judge() {
  if grep -iE 'fail|fatal|suspect|abandon|not tested|\*\*\*' output || [ "$(grep -c "$1" output)" -lt "$2" ] ||
    ! ran_in_place || left_the_gpu; then
    cat output
    exit 1
  fi
}

place=$([ "${GPUBLAS_CPU_BLAS-}" = builtin ] && echo builtin || echo host)
[ "${GPUBLAS_MODE-}" != gpu ] || place=gpu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$(realpath "$1")" "$scratch/libblas.so.3"
cd "$scratch" || exit
export LD_LIBRARY_PATH="$scratch:$netlib/lapack${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" GPUBLAS_LOG="${GPUBLAS_LOG:-summary}"
