#!/bin/sh
# Plugins load, unload and bind as they do without gpublas. usage: plugins_test.sh LIBRARY HOST_PLUGINS
set -eu
LIBRARY=$(realpath "$1") program=$(realpath "$2")
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
cd "$root"
export LIBRARY LD_LIBRARY_PATH="$root"

# usage: gives OUTPUT STEP... Without gpublas, preloaded and installed.
gives() {
  output=$1
  shift
  "$program" "$@" | expect "^$output \$"
  LD_PRELOAD=$LIBRARY "$program" "$@" | expect "^$output \$"
  GPUBLAS_RECORD=on "$program" install "$@" | expect "^$output \$"
}

cat >own.c <<'END'
double ddot_(INTEGER* n, double* x, INTEGER* incx, double* y, INTEGER* incy) {
  double sum = EXTRA;
  for (INTEGER i = 0; i < *n; ++i) sum += x[i * *incx] * y[i * *incy];
  return sum;
}
#ifdef WHOLE
void xerbla_(void) {}
#endif
END
cat >user.c <<'END'
double ddot_(void*, double*, void*, double*, void*);
int result(void) {
  struct { INTEGER n, rest; } count = {2, -1}, one = {1, -1};
  double x[] = {1, 2};
  return ddot_(&count, x, &one, x, &one) + ddot_(&count, x, &one, x, &one);
}
END
build() { cc -shared -fPIC -Wl,--no-as-needed "$@"; }

# Rebuilt, closed and opened again; also with other integers at the same address, and with the routine in a library below.
for kind in -DPART -DWHOLE; do
  build $kind -DINTEGER=long -DEXTRA=0 own.c user.c -o first.so
  build $kind -DINTEGER=int -DEXTRA=1 own.c user.c -o second.so
  for how in '' lazy global; do
    # shellcheck disable=SC2086 # The first is no word.
    gives '10 12 10' $how '!cp first.so p.so' p.so close '!rm p.so; cp second.so p.so' p.so close '!rm p.so; cp first.so p.so' p.so
  done
  for extra in 0 1; do build $kind -DINTEGER=int -DEXTRA=$extra own.c -Wl,-soname,libbelow.so -o below$extra.so; done
  build -DINTEGER=int user.c below0.so -o above.so
  gives '10 12' '!cp below0.so libbelow.so' above.so close '!rm libbelow.so; cp below1.so libbelow.so' above.so

  # A plugin that has lent its routine to another stays.
  build -DINTEGER=int user.c -o borrower.so
  gives '12 12 12' global second.so borrower.so close again
done

# The loader's reserve for such variables is some 1,700 bytes, and gpublas takes none of it.
build -xc - -o locals.so <<'END'
__attribute__((tls_model("initial-exec"))) __thread char locals[1600] = {7};
int result(void) { return locals[0]; }
END
"$program" install locals.so first.so | expect '^7 10 $'
"$program" locals.so install first.so | expect '^7 10 $'
if readelf --dynamic "$LIBRARY" | grep STATIC_TLS; then exit 1; fi

# Each of many plugins gets its own calls served.
# shellcheck disable=SC2046 # One word a flag.
build -DINTEGER=int user.c $(pkg-config --libs openblas) -o many.so
for number in $(seq 200); do cp many.so "many$number.so"; done
for how in '' lazy; do
  LD_PRELOAD=$LIBRARY GPUBLAS_LOG=summary "$program" $how ./many?*.so 2>&1 | expect '^(10 ){200}$' 'ddot +host +400 '
done
