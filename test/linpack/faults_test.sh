#!/bin/sh
# Whatever goes wrong on the GPU, R gets its own answer. usage: faults_test.sh SIMULATED_LIBRARY
set -eu
library=$(realpath "$1")
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
needs command -v Rscript
cd "$root"

cat >fit.R <<'END'
set.seed(1)
x <- matrix(rnorm(900), 90)[, c(1:3, 2, 4:10)]
fit <- .lm.fit(x, rnorm(90))
print(list(fit$pivot, fit$rank, round(c(fit$coefficients, fit$residuals, fit$effects, fit$qr[, 1:10]), 6)))
END
run() { env "$@" Rscript --default-packages=stats fit.R; }
run >alone
# usage: is_unchanged SETTING. It leaves the log in `log`.
is_unchanged() { run LD_PRELOAD="$library" GPUBLAS_MODE=gpu GPUBLAS_LOG=calls "$1" 2>log | diff alone -; }

is_unchanged SIMULATED_WRONG=d
expect 'dqrls.* host.*rejected' <log
is_unchanged GPUBLAS_GPU_MEMORY=2%
expect 'dqrls.* host.*memory' <log

# Halving finds the call's last operations, which overwrite the input.
failing=0 passing=16384
while [ $((passing - failing)) -gt 1 ]; do
  middle=$(((failing + passing) / 2))
  is_unchanged SIMULATED_FAULT=$middle
  if grep -q 'dqrls.*: gpu,' log; then passing=$middle; else failing=$middle; fi
done
[ "$failing" -gt 0 ] && [ "$passing" -lt 16384 ]
