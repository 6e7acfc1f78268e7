"""How well automatic mode chooses once the GPU has started: in a mixed sequence of calls, and among many threads."""

import argparse
import ctypes
import json
import math
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from programs import noise

Call = Callable[[], Any]
Seconds = dict[str, float]


def product(rows: int, cols: int, terms: int, kind: str = "f8") -> Call:
    a, b = noise(rows, terms).astype(kind), noise(terms, cols, seed=1).astype(kind)
    return lambda: a @ b


def mixed_calls() -> dict[str, Call]:
    shapes = [(n, n, n) for n in (256, 384, 512, 1024, 2048)] + [(4096, 256, 256), (256, 256, 8192), (2048, 2048, 256)]
    calls = {f"{kind} {m}x{n}x{k}": product(m, n, k, kind) for kind in ("f4", "f8") for m, n, k in shapes}
    for order in (256, 1024):
        a = noise(order, order)
        definite = a + a.T + order * np.eye(order)
        calls[f"solve {order}"] = partial(np.linalg.solve, a, definite)
        calls[f"cholesky {order}"] = partial(np.linalg.cholesky, definite)
    return calls


def time_mixed(seconds: float) -> Seconds:
    """The median of each kind of call, in the later half of a shuffled sequence."""
    calls, order = mixed_calls(), random.Random(0)
    times: dict[str, list[float]] = {name: [] for name in calls}
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        for name in order.sample(list(calls), len(calls)):
            began = time.perf_counter()
            calls[name]()
            times[name].append(time.perf_counter() - began)
    return {name: statistics.median(own[len(own) // 2 :]) for name, own in times.items()}


def time_crowd(threads: int, order: int, seconds: float) -> float:
    """The time from one finished product to the next, over all threads."""
    multiply = product(order, order, order)
    expected = multiply()[-1, -1]

    def repeat(end: float) -> int:
        count = 0
        while count == 0 or time.perf_counter() < end:
            if not math.isclose(multiply()[-1, -1], expected):
                sys.exit("a product is wrong")
            count += 1
        return count

    with ThreadPoolExecutor(threads) as pool:
        for _ in ("to warm up", "to count"):
            began = time.perf_counter()
            count = sum(pool.map(repeat, [began + seconds / 2] * threads))
        return (time.perf_counter() - began) / count


def time_crowds(seconds: float) -> Seconds:
    crowds = [(threads, order) for threads in (2, 16, 64) for order in (128, 512)] + [(2, 2048), (16, 2048)]
    return {f"{threads} threads, {order}": time_crowd(threads, order, seconds / 4) for threads, order in crowds}


# Each with the sides that automatic mode is compared with.
TRIALS = {"mixed": (time_mixed, ["cpu", "gpu"]), "crowds": (time_crowds, ["without"])}


def compare(trial: str, options: argparse.Namespace) -> None:
    sides = [*TRIALS[trial][1], "auto"]
    runs: dict[str, list[Seconds]] = {side: [] for side in sides}
    for side in sides * options.rounds:
        launcher = [] if side == "without" else [options.command, "run", "--mode", side, "--"]
        child = [*launcher, sys.executable, __file__, "--child", "--seconds", str(options.seconds), trial]
        runs[side].append(json.loads(subprocess.run(child, check=True, stdout=subprocess.PIPE).stdout))
    print(f"{'median milliseconds':22}", *(f"{side:>8}" for side in sides), "  auto's gain on the best")
    for name in runs["auto"][0]:
        medians = [1e3 * statistics.median(run[name] for run in runs[side]) for side in sides]
        print(f"{name:22}", *(f"{each:8.3f}" for each in medians), f"{min(medians[:-1]) / medians[-1]:8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=TRIALS, type=str.lower)
    parser.add_argument("--command", default="gpublas", help="the gpublas command")
    parser.add_argument("--seconds", default=3.0, type=float, help="about the length of a run (default 3)")
    parser.add_argument("--rounds", default=3, type=int, help="runs of each side (default 3)")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.rounds < 1 or not 0 < options.seconds < math.inf:
        parser.error("--rounds and --seconds must be positive")
    if options.child:
        getattr(ctypes.CDLL(None), "gpublas_warm_up", int)()
        print(json.dumps(TRIALS[options.trial][0](options.seconds)))
    else:
        compare(options.trial, options)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"routing.py: {error}")
