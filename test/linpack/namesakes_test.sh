#!/bin/sh
# Only R's own routines are taken over, however R was linked. usage: namesakes_test.sh SIMULATED_LIBRARY
set -eu
library=$(realpath "$1")
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
cd "$root"
LD_LIBRARY_PATH="$root:$(dirname "$library")"
export LD_LIBRARY_PATH GPUBLAS_MODE=gpu

# Other arguments, in a library that looks like LAPACK.
cat >other.c <<'END'
void xerbla_(void) {}
void dqrls_(int* count) { *count += 41; }
END
cat >program.c <<'END'
#include <dlfcn.h>
#include <stdio.h>
void dqrls_(int*);
int main(void) {
  int count = 1;
  dqrls_(&count);
  printf("%d %s\n", count, dlsym(RTLD_DEFAULT, "dqrdc2_") ? "found" : "absent");
}
END
cc -c -fPIC other.c
cc -shared other.o -o libother.so
ar rc other.a other.o
cc program.c -L. -lother -ldl -o preloaded
LD_PRELOAD=$library ./preloaded | expect '^42 absent$'
for other in -lother other.a; do
  cc program.c -Wl,--no-as-needed "$library" -L. $other -ldl -o relinked
  ./relinked | expect '^42 absent$'
done

# Like R, this copies a table of its routines as it starts. Its own dqrdc2 would give rank -1.
cat >r.c <<'END'
#include <stdio.h>
typedef void Routine(double*, int*, int*, int*, double*, int*, double*, int*, double*);
void dqrdc2_(double* x, int* ldx, int* n, int* p, double* tol, int* k, double* qraux, int* jpvt, double* work) {
  *k = -1;
}
static Routine* const table[] = {0, dqrdc2_};
Routine* registered;
void R_registerRoutines(int entry) { registered = table[entry]; }
void factorise(void) {
  double x[] = {1, 2, 3, 2, 4, 6}, tol = 1e-7, qraux[2], work[4];
  int n = 3, p = 2, rank = 0, jpvt[] = {1, 2};
  registered(x, &n, &n, &p, &tol, &rank, qraux, jpvt, work);
  printf("rank %d\n", rank);
}
END
echo 'void R_registerRoutines(int), factorise(void); int main(void) { R_registerRoutines(1); factorise(); }' >start.c
for binding in -z,lazy -z,now -Bsymbolic-functions; do
  cc -shared -fPIC r.c -Wl,$binding -o libr.so
  cc start.c -L. -lr -o shared
  LD_PRELOAD=$library ./shared | expect '^rank 1$'
done
cc start.c r.c -rdynamic -o static
LD_PRELOAD=$library ./static | expect '^rank 1$'

# A package may have a routine of the same name, which it binds at link time or finds before R's.
cc program.c -Wl,--no-as-needed -L. -lother -lr -ldl -o beside
LD_PRELOAD=$library ./beside | expect '^42 found$'
