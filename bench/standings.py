"""The race's CSV file, which has a row for each run, and the medians that come of it."""

import csv
import math
import statistics
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

KINDS = {
    "alone": "without gpublas",
    "warm": "with gpublas, and its service running",
    "cold": "with gpublas, and no service beforehand",
    "profile": "for the time outside the calls that a GPU could take",
}


class Run(NamedTuple):
    program: str
    group: str
    scale: float
    kind: str
    seconds: float  # for a profile, those outside the calls
    results: list[float]


class Standing(NamedTuple):
    """Median seconds, or NaN where there has been no such run."""

    program: str
    group: str
    alone: float
    warm: float
    cold: float
    outside: float

    @property
    def gain(self) -> float:
        return self.alone / self.warm

    @property
    def cold_gain(self) -> float:
        return self.alone / self.cold

    @property
    def limit(self) -> float:
        return self.alone / self.outside

    def line(self) -> str:
        numbers = self.alone, self.warm, self.cold, self.gain, self.cold_gain, self.limit
        return f"{self.program:24}" + "".join(f"{number:9.2f}".replace("nan", "  -") for number in numbers)


HEADING = f"{'median seconds':24}" + "".join(
    f"{word:>9}" for word in ["alone", "warm", "cold", "gain", "cold", "limit"]
)


def read(path: Path) -> list[Run]:
    with path.open(newline="") as file:
        return [
            Run(program, group, float(scale), kind, float(seconds), [float(each) for each in results.split()])
            for program, group, scale, kind, seconds, results in list(csv.reader(file))[1:]
        ]


def write(runs: Iterable[Run], path: Path) -> None:
    rows = ((*run[:4], f"{run.seconds:.4f}", " ".join(map(str, run.results))) for run in runs)
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([Run._fields, *rows])


def standings(runs: Iterable[Run]) -> list[Standing]:
    seconds: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        seconds[run.program, run.group][run.kind].append(run.seconds)
    return [
        Standing(*key, *(statistics.median(taken[kind] or [math.nan]) for kind in KINDS))
        for key, taken in seconds.items()
    ]


def by_group(rows: Iterable[Standing]) -> dict[str, list[Standing]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.group].append(row)
    return groups


def mean(gains: Iterable[float]) -> float:
    """Geometric. It is NaN if one of them is."""
    return math.exp(statistics.fmean(map(math.log, gains)))


def headline(rows: list[Standing]) -> str:
    parts = []
    for name, figure in ("geometric mean", "gain"), ("cold", "cold_gain"), ("limit", "limit"):
        if not math.isnan(value := mean(getattr(row, figure) for row in rows)):
            parts.append(f"{name} {value:.2f}")
    if gains := [(gain, row.program) for row in rows for gain in (row.gain, row.cold_gain) if not math.isnan(gain)]:
        parts.append("worst {:.2f} ({})".format(*min(gains)))
    return ", ".join(parts) or "no gain yet"
