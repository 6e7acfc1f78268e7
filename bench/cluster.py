"""Times HPL and ScaLAPACK's solvers on this machine for several block sizes and numbers of ranks, and prints CSV.

The ranks divide the cores between them and share the GPUs. Each residual is checked.
"""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import gpu_service
import hpl
from jobs import Failure, Job, Site, Unavailable, add_site_options, positive

# Each solver's operations for each cube of the order, and its default order and block sizes.
SOLVERS = {
    "hpl": (2 / 3, 24000, [256, 512, 1024, 2048]),
    "lu": (2 / 3, 24000, [128, 256, 512]),
    "cholesky": (1 / 3, 24000, [256, 512, 1024, 2048]),
    "eigen": (14 / 3, 6000, [64, 256]),
}
# HPL's own threshold.
LARGEST_RESIDUAL = 16


def squarest_grid(ranks: int) -> tuple[int, int]:
    rows = max(rows for rows in range(1, math.isqrt(ranks) + 1) if ranks % rows == 0)
    return rows, ranks // rows


def measure(solver: str, ranks: int, side: str, scratch: Path, options: argparse.Namespace) -> Iterator[str]:
    share, order, blocks = SOLVERS[solver]
    order, blocks, grid = options.order or order, options.blocks or blocks, squarest_grid(ranks)
    site = Site(Path(tempfile.mkdtemp(dir=scratch)), 1, options.cores, options.prefix)
    if solver == "hpl":
        job = hpl.job(site, order, blocks, grid)
    else:
        program = site.compiled(Path(__file__).with_name("scalapack.f90"), "gfortran", "-lscalapack-openmpi")
        job = Job([program, solver, *map(str, [order, *grid, *blocks])], openblas="pthreads", ranks=ranks)
    if side == "gpublas":
        gpu_service.await_start(options.command)
    results = site.run(job, [options.command, "run", "--"] if side == "gpublas" else [])[1]
    if len(results) != 2 * len(blocks):
        raise Failure(f"{solver} has not given a time and a residual for each block size, but {results}")
    gigaflops = share * order**3 / 1e9
    for block, figure, residual in zip(blocks, results[::2], results[1::2]):
        if not residual < LARGEST_RESIDUAL:
            raise Failure(f"{solver} has a scaled residual of {residual} on {ranks} ranks, with blocks of {block}")
        seconds = gigaflops / figure if solver == "hpl" else figure
        yield f"{solver},{order},{ranks},{block},{side},{seconds:.3f},{gigaflops / seconds:.0f},{residual:.2g}"


def sizes(text: str) -> list[int]:
    return [positive(each) for each in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("solvers", nargs="*", metavar="SOLVER", help=f"{', '.join(SOLVERS)}; by default all")
    parser.add_argument("--order", type=positive, help="by default 24000, and 6000 for eigen")
    parser.add_argument(
        "--blocks", type=sizes, metavar="N,...", help="by default 256 to 2048, and less for lu and eigen"
    )
    parser.add_argument("--ranks", type=sizes, metavar="N,...", help="by default 1, 4 and one for each core")
    parser.add_argument("--side", choices=["alone", "gpublas"], help="by default both")
    add_site_options(parser)
    options = parser.parse_args()
    if unknown := set(options.solvers) - set(SOLVERS):
        parser.error(f"there is no solver {min(unknown)}")
    print("solver,order,ranks,block,side,seconds,gflops,residual")
    with gpu_service.of_our_own(options.command) as scratch:
        for solver in options.solvers or SOLVERS:
            for ranks in options.ranks or sorted({1, min(4, options.cores), options.cores}):
                for side in [options.side] if options.side else ["alone", "gpublas"]:
                    print(*measure(solver, ranks, side, scratch, options), sep="\n", flush=True)


if __name__ == "__main__":
    try:
        main()
    except Unavailable as missing:
        sys.exit(f"cluster.py: it needs {missing}")
    except (Failure, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"cluster.py: {error}")
