#!/bin/sh
# gpublas can replace Netlib's library and header, and OpenBLAS's header.
# usage: interface.sh LIBRARY HEADER_FOLDER GENERATED_HEADER_FOLDER
set -eu
headers=$(realpath "$2")
generated=$(realpath "$3")
# shellcheck source=test/netlib/common.sh
. "$(dirname "$0")/common.sh"
skip_without blas/libblas.so libblas-dev

symbols() { nm --dynamic --defined-only --format=just-symbols "$1" | sort; }
functions_in() { cc -E -P "$@" | grep -oE '\b(cblas_|openblas_[gs]et|goto_)\w+ *\(' | tr -d ' (' | sort -u; }

symbols libblas.so.3 >ours
if symbols "$netlib/blas/libblas.so.3" | comm -23 - ours | grep .; then
  echo 'These symbols of libblas.so.3 are missing.'
  exit 1
fi

# Declaring a function twice with different types does not compile.
netlib_header=/usr/include/$(cc -print-multiarch)/cblas-netlib.h
{
  echo '#include <cblas.h>'
  sed -n '/^.*cblas_dcabs1/,/cblas_xerbla/p' "$netlib_header"
} >redeclared.c
[ "$(grep -c cblas_ redeclared.c)" -gt 140 ]
cc -std=c99 -Werror -fsyntax-only -I"$generated" -I"$headers" redeclared.c

# shellcheck disable=SC2046 # The flags are several words.
{
  echo '#define _GNU_SOURCE'
  echo '#include <sched.h>'
  echo '#include <cblas.h>'
  echo 'void use(enum CBLAS_ORDER order, OPENBLAS_CONST blasint n) { (void)order, (void)n;'
  functions_in $(pkg-config --cflags openblas) -include cblas.h -xc /dev/null | sed 's/.*/(void)\&&;/'
  echo 'openblas_complex_double z = openblas_make_complex_double(1, 2); (void)openblas_complex_double_imag(z); }'
} >used.c
cc -std=c99 -Wall -Wpedantic -Werror -fsyntax-only -I"$generated" -I"$headers" used.c
sed -i 1d used.c
c++ -Wall -Wpedantic -Werror -fsyntax-only -I"$generated" -I"$headers" -xc++ used.c
