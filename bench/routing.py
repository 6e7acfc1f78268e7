"""How well automatic mode chooses once the GPU has started.

mixed: in a shuffled sequence of calls. crowds: among many threads. iterative: where one matrix comes back.
rewrites: where it keeps changing.
"""

from __future__ import annotations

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


def time_mixed(options: argparse.Namespace) -> Seconds:
    """The median of each kind of call, in the later half of a shuffled sequence."""
    calls, order = mixed_calls(), random.Random(0)
    times: dict[str, list[float]] = {name: [] for name in calls}
    end = time.perf_counter() + options.seconds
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


def time_crowds(options: argparse.Namespace) -> Seconds:
    crowds = [(threads, order) for threads in (2, 16, 64) for order in (128, 512)] + [(2, 2048), (16, 2048)]
    return {f"{threads} threads, {order}": time_crowd(threads, order, options.seconds / 4) for threads, order in crowds}


def time_iterative(options: argparse.Namespace) -> Seconds:
    from scipy.sparse.linalg import cg, eigsh

    a, b = noise(options.order, options.order), noise(options.order)
    a += a.T
    # The least eigenvalue is then just above zero, so that conjugate gradients take hundreds of steps.
    a.flat[:: len(a) + 1] += 0.83 * len(a) ** 0.5
    # Each has an array of its own, or the second would find the first one's copy.
    same = a.copy()
    began = time.perf_counter()
    values, vectors = eigsh(a, 10, which="LA", v0=b)
    between = time.perf_counter()
    solution = cg(same, b, rtol=1e-12)[0]
    seconds = {"eigsh": between - began, "cg": time.perf_counter() - between}
    if not np.allclose(a @ vectors, vectors * values) or not np.allclose(a @ solution, b):
        sys.exit("a result is wrong")
    return seconds


# What changes, by how much, and before one product in how many.
REWRITES: dict[str, tuple[slice | int | tuple[int, int], int, int]] = {
    "all": (np.s_[:], 1, 1),
    "all, to the same": (np.s_[:], 0, 1),
    "a row": (np.s_[-2], 1, 1),
    "an element": (np.s_[1, 1], 1, 1),
    "all, every tenth": (np.s_[:], 1, 10),
}


def time_rewrites(options: argparse.Namespace) -> Seconds:
    order = options.order // 4
    # All exist at once, so that none has the history of another's addresses.
    arrays = [np.ones((order, order)) for _ in REWRITES]
    ones, seconds = np.ones(order), {}
    for a, (name, (part, step, period)) in zip(arrays, REWRITES.items()):
        total, began = a.size, time.perf_counter()
        # Rewriting it all takes many times as long as a product.
        for number in range(30 if a[part].size == a.size and period == 1 else 200):
            if number % period == 0:
                a[part] += step
                total += step * a[part].size
            if (a @ ones).sum() != total:
                sys.exit("a product is wrong")
        seconds[name] = time.perf_counter() - began
    return seconds


# Each with its sides. The last is compared with the best of the others.
WORKLOADS = {
    "mixed": (time_mixed, ["cpu", "gpu", "auto"]),
    "crowds": (time_crowds, ["without", "auto"]),
    "iterative": (time_iterative, ["without", "auto"]),
    "rewrites": (time_rewrites, ["without", "auto"]),
}


def compare(workload: str, options: argparse.Namespace) -> None:
    sides = WORKLOADS[workload][1]
    runs: dict[str, list[Seconds]] = {side: [] for side in sides}
    for side in sides * options.rounds:
        launcher = [] if side == "without" else [options.command, "run", "--mode", side, "--"]
        child = [*launcher, sys.executable, __file__, "--child", *sys.argv[1:]]
        runs[side].append(json.loads(subprocess.run(child, check=True, stdout=subprocess.PIPE).stdout))
    print(f"{'median milliseconds':22}", *(f"{side:>9}" for side in sides), f"  {sides[-1]}'s gain on the best")
    for name in runs[sides[-1]][0]:
        medians = [1e3 * statistics.median(run[name] for run in runs[side]) for side in sides]
        print(f"{name:22}", *(f"{each:9.3f}" for each in medians), f"{min(medians[:-1]) / medians[-1]:8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workload", choices=WORKLOADS, type=str.lower)
    parser.add_argument("--command", default="gpublas", help="the gpublas command")
    parser.add_argument("--seconds", default=3.0, type=float, help="of a run of mixed or crowds (default 3)")
    parser.add_argument(
        "--order", default=16000, type=int, help="for iterative, a quarter for rewrites (default 16000)"
    )
    parser.add_argument("--rounds", default=3, type=int, help="runs of each side (default 3)")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.rounds < 1 or not 0 < options.seconds < math.inf:
        parser.error("--rounds and --seconds must be positive")
    if options.order < 100:
        parser.error("--order must be at least 100")
    if options.child:
        getattr(ctypes.CDLL(None), "gpublas_warm_up", int)()
        print(json.dumps(WORKLOADS[options.workload][0](options)))
    else:
        compare(options.workload, options)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"routing.py: {error}")
