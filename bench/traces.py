"""Records a program's calls on a real GPU, for the test that replays them through the router.

The program runs four times: on the CPU, on the GPU, and taking turns in both phases. So each call is timed on each
side, after a call on the same side and after one on the other. It must make the same calls each time.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from typing import NamedTuple

MOST_CALLS = 1000


class Call(NamedTuple):
    kind: str
    broad_class: str
    modelled_cpu: float
    modelled_gpu: float
    side: str
    seconds: float


def record(command: list[str], library: str, sides: str) -> list[Call]:
    settings = {"LD_PRELOAD": library, "TRACE_SIDES": sides, "GPUBLAS_REUSE": "off", "GPUBLAS_START": "now"}
    run = subprocess.run(command, env=os.environ | settings, check=True, capture_output=True, text=True)
    rows = [line.split()[1:] for line in run.stderr.splitlines() if line.startswith("trace ")]
    return [Call(row[0], row[1], float(row[2]), float(row[3]), row[4], float(row[5])) for row in rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="libgpublas_recording.so, from the build's test/demo folder")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    runs = [record(options.command, os.path.abspath(options.library), sides) for sides in ("g", "c", "cg", "gc")]
    numbers: dict[str, int] = {}
    print("kind class modelled_cpu modelled_gpu cpu gpu cpu_after_gpu gpu_after_cpu")
    for gpu, cpu, *turns in list(zip(*runs))[:MOST_CALLS]:
        turns.sort(key=lambda call: call.side)
        timed = [cpu, gpu, *turns]
        # A call that is bound to one side leaves the router no choice.
        if [call.side for call in timed] != list("cgcg") or len({call.modelled_cpu for call in timed}) > 1:
            continue
        keys = [numbers.setdefault(key, len(numbers) + 1) for key in (gpu.kind, gpu.broad_class)]
        times = [gpu.modelled_cpu, gpu.modelled_gpu, *(call.seconds for call in timed)]
        print(*keys, *(round(1e6 * seconds) for seconds in times))


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"traces.py: {error}")
