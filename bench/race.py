"""Times whole programs without gpublas and with it, each run in a fresh process, and compares their results."""

import argparse
import contextlib
import csv
import importlib.util
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from programs import PROGRAMS

HERE = Path(__file__).parent
NAMES = [*PROGRAMS, "canonical_correlation", "subspace_iteration"]
TOLERANCE = 1e-7


class Figures(NamedTuple):
    program: str
    seconds_without: float
    seconds_with: float  # a service that is running already
    seconds_cold: float  # no service beforehand

    @property
    def gain(self) -> float:
        return self.seconds_without / self.seconds_with

    @property
    def cold_gain(self) -> float:
        return self.seconds_without / self.seconds_cold


class Unavailable(Exception):
    """Names what the program needs."""


def require(tool: str) -> str:
    if shutil.which(tool) is None:
        raise Unavailable(tool)
    return tool


def command_of(name: str, scratch: Path) -> list[str]:
    if name in PROGRAMS:
        if importlib.util.find_spec(PROGRAMS[name][1]) is None:
            raise Unavailable(PROGRAMS[name][1])
        return [sys.executable, str(HERE / "programs.py"), name]
    if (script := HERE / f"{name}.R").exists():
        return [require("Rscript"), str(script)]
    binary = str(scratch / name)
    subprocess.run([require("gfortran"), "-O2", HERE / f"{name}.f90", "-o", binary, "-lopenblas"], check=True)
    return [binary]


def run(command: list[str]) -> tuple[float, list[float]]:
    began = time.perf_counter()
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return time.perf_counter() - began, [float(word) for word in output.split()]


def race(name: str, command: list[str], launcher: list[str], options: argparse.Namespace) -> Figures:
    seconds: dict[str, list[float]] = {"without": [], "with": [], "cold": []}
    expected: list[float] = []
    # This brings the program's files into the cache.
    run([*command, str(min(options.scale, 0.02)), "2"])
    command = [*command, str(options.scale), str(options.workers)]
    for number in range(options.rounds):
        # Who goes first alternates, so that a drifting machine favours neither. The cold run leaves its service.
        for side in ("cold", "with", "without") if number % 2 else ("without", "cold", "with"):
            if side == "cold":
                stop_service(options.command)
            taken, numbers = run(command if side == "without" else launcher + command)
            if side == "cold":
                await_service(options.command)
            expected = expected or numbers
            agree = (math.isclose(got, wanted, rel_tol=TOLERANCE) for got, wanted in zip(numbers, expected))
            if not numbers or len(numbers) != len(expected) or not all(agree):
                sys.exit(f"{name} printed {expected} at first, and in a run '{side}' {numbers}")
            seconds[side].append(taken)
    return Figures(name, *map(statistics.median, seconds.values()))


def stop_service(command: str) -> None:
    subprocess.run([command, "stop"], check=True, stdout=subprocess.DEVNULL)


def await_service(command: str) -> None:
    """A short program may have ended before the service has started."""
    warm_up = "import ctypes; ctypes.CDLL(None).gpublas_warm_up()"
    subprocess.run([command, "run", "--", sys.executable, "-S", "-c", warm_up], check=True)


def race_all(options: argparse.Namespace) -> Iterator[Figures]:
    launcher = [options.command, "run", "--start", options.start, *["--reuse"] * options.reuse, "--"]
    print(f"{'median seconds':26}{'without':>9}{'with':>9}{'cold':>9}{'gain':>8}{'cold':>8}")
    with tempfile.TemporaryDirectory() as scratch, contextlib.ExitStack() as at_end:
        # The services that it stops are then its own.
        os.environ["TMPDIR"] = scratch
        at_end.callback(stop_service, options.command)
        for name in options.names or NAMES:
            try:
                command = command_of(name, Path(scratch))
            except Unavailable as missing:
                print(f"{name:26}skipped: no {missing}")
                continue
            row = race(name, command, launcher, options)
            times = "".join(f"{each:9.2f}" for each in (row.seconds_without, row.seconds_with, row.seconds_cold))
            print(f"{name:26}{times}{row.gain:8.2f}{row.cold_gain:8.2f}", flush=True)
            yield row


def headline(rows: list[Figures]) -> str:
    worst = min(rows, key=lambda row: min(row.gain, row.cold_gain))
    mean = statistics.geometric_mean(row.gain for row in rows)
    cold = statistics.geometric_mean(row.cold_gain for row in rows)
    return f"geometric mean {mean:.2f}, cold {cold:.2f}; worst {min(worst.gain, worst.cold_gain):.2f}, {worst.program}"


def draw(rows: list[Figures], path: Path) -> None:
    import matplotlib.pyplot as plt

    # The same figures then give the same file.
    plt.rcParams.update({"svg.hashsalt": "gpublas", "svg.fonttype": "none"})
    rows = sorted(rows, key=lambda row: row.gain)
    figure, panel = plt.subplots(figsize=(8, 1.2 + 0.4 * len(rows)), layout="constrained")
    for shift, label, colour, gains in (
        (0.2, "the service is running", "#0072b2", [row.gain for row in rows]),
        (-0.2, "cold: the program starts it", "#e69f00", [row.cold_gain for row in rows]),
    ):
        bars = panel.barh([place + shift for place in range(len(rows))], gains, 0.4, label=label, color=colour)
        panel.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    panel.set_yticks(range(len(rows)), [row.program.replace("_", " ") for row in rows])
    panel.legend(loc="lower right")
    panel.axvline(1, color="#555555", linestyle=":")
    panel.margins(x=0.1, y=0.01)
    panel.set(xlabel="times as fast with gpublas, start-up included", title=headline(rows).replace("_", " "))
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def write_csv(rows: list[Figures], path: Path) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Figures._fields, *rows])


def read_csv(path: Path) -> list[Figures]:
    with path.open(newline="") as file:
        return [Figures(name, *map(float, seconds)) for name, *seconds in list(csv.reader(file))[1:]]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog="The programs: " + " ".join(NAMES))
    parser.add_argument("names", nargs="*", metavar="PROGRAM", type=str.lower, help="by default all")
    parser.add_argument("--command", default="gpublas", help="the gpublas command")
    parser.add_argument("--start", default="auto", choices=["auto", "now"], type=str.lower, help="passed on to it")
    parser.add_argument("--reuse", action="store_true", help="likewise")
    parser.add_argument("--scale", default=1.0, type=float, help="multiplies the dimensions (default 1)")
    parser.add_argument("--rounds", default=3, type=int, help="runs of each side (default 3)")
    parser.add_argument("--workers", default=16, type=int, help="threads or processes in a pool (default 16)")
    parser.add_argument("--csv", type=Path, help="where to write the figures")
    parser.add_argument("--chart", type=Path, help="where to draw them; needs matplotlib")
    parser.add_argument("--from-csv", type=Path, help="take the figures from there, and run nothing")
    options = parser.parse_args()
    if unknown := set(options.names) - set(NAMES):
        parser.error(f"there is no program {min(unknown)}")
    if min(options.rounds, options.workers) < 1 or not options.scale > 0:
        parser.error("--rounds, --workers and --scale must be positive")
    if options.chart and importlib.util.find_spec("matplotlib") is None:
        parser.error("--chart needs matplotlib; write --csv here, and draw elsewhere with --from-csv")
    return options


def main() -> None:
    options = parse_options()
    rows = read_csv(options.from_csv) if options.from_csv else list(race_all(options))
    if not rows:
        sys.exit("no program has run")
    print(headline(rows))
    if options.csv:
        write_csv(rows, options.csv)
    if options.chart:
        draw(rows, options.chart)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"race.py: {error}")
