#!/bin/sh
# One of the R scripts here, with a library preloaded. usage: run.sh LIBRARY GPU_PROBE SCRIPT CONTROLS COLUMNS
set -eu
# shellcheck source=test/support/script.sh
. "$(dirname "$0")/../support/script.sh"
needs command -v Rscript
"$2" || skip 'no GPU'
library=$(realpath "$1") controls=$(realpath "$4")
cd "$(dirname "$0")"
LD_PRELOAD=$library Rscript --vanilla "$3" "$controls" "$5"
