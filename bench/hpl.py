"""HPL, as the HPC Challenge's program `hpcc` has it, since distributions have no package of HPL alone."""

import os
import threading
from pathlib import Path

from jobs import Job, Site

# hpcc reads its input three times, the last for HPL. Its other benchmarks take minutes if they see a large order.
READS_BEFORE_HPL = 2
SMALL_ORDER = 100


def parameters(order: int, blocks: list[int], grid: tuple[int, int]) -> str:
    """HPL.dat's lines. Those after the grid are the ones in hpcc's example."""
    problem = ["", "", "HPL.out", 8, 1, order, len(blocks), " ".join(map(str, blocks)), 0, 1, *grid]
    algorithm = [16.0, 1, 2, 1, 4, 1, 2, 1, 1, 1, 1, 1, 1, 2, 64, 0, 0, 1, 8]
    return "".join(f"{line}\n" for line in [*problem, *algorithm, "", 0, 0, 0, 0])


def serve(pipe: Path, texts: list[str]) -> None:
    for text in texts:
        with pipe.open("w") as reader:
            # The next text must not go to this reader.
            pipe.unlink()
            os.mkfifo(pipe)
            reader.write(text)


def job(site: Site, order: int, blocks: list[int], grid: tuple[int, int]) -> Job:
    """It can run once. Its results are the GFLOP/s and the scaled residual for each block size."""
    program, pipe = site.program("hpcc"), site.inputs / "hpccinf.txt"
    os.mkfifo(pipe)
    texts = [*[parameters(SMALL_ORDER, [16], grid)] * READS_BEFORE_HPL, parameters(order, blocks, grid)]
    threading.Thread(target=serve, args=(pipe, texts), daemon=True).start()
    return Job(
        [program],
        results=rf"(?:^W\w+ +{order}(?: +\S+){{4}}|^\|\|Ax-b\S+=) +(\S+)",
        output="hpccoutf.txt",
        openblas="pthreads",
        ranks=grid[0] * grid[1],
    )
