"""Draws the charts. usage: chart.py speed|race CHART.svg FIGURES.csv...

The figures are those of `gpublas bench sizes`, or of race.py.
"""

import csv
import math
import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import matplotlib.pyplot as plt
import standings
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

# Label, colour and line of each peer that is drawn.
PEERS = {
    "floor": ("floor: the link, or cuBLAS alone", "#555555", ":"),
    "gpublas": ("gpublas", "#0072b2", "o-"),
    "nvblas": ("NVBLAS, tuned", "#d55e00", "s-"),
    "copy": ("cudaMemcpy and cuBLAS", "#cc79a7", "v-"),
    "openblas": ("OpenBLAS", "#009e73", "^-"),
}
ROUTINES = ("sgemm", "dgemm")
GROUPS = {"applications": "Applications", "long": "Long jobs", "own": "Our own programs", "pools": "Process pools"}

Curves = dict[tuple[str, str], dict[int, float]]


def read_teraflops(path: Path) -> Curves:
    """By routine and peer, and then by size. Only plain square cases count."""
    curves: Curves = defaultdict(dict)
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            routine, _, size = row["case"].partition(":")
            if size.isdigit():
                curves[routine, row["peer"]][int(size)] = float(row["gflops"]) / 1000
    return curves


def speed(path: Path) -> Figure:
    curves = read_teraflops(path)
    figure, panels = plt.subplots(1, len(ROUTINES), figsize=(10, 4.2), sharey=True, layout="constrained")
    for routine, panel in zip(ROUTINES, panels, strict=True):
        sizes = sorted(curves[routine, "gpublas"])
        for peer, (label, colour, line) in PEERS.items():
            speeds = [curves[routine, peer].get(size) for size in sizes]
            panel.plot(sizes, speeds, line, color=colour, label=label, markersize=4)
        panel.set_xscale("log")
        panel.set_yscale("log")
        panel.set(title=routine, xlabel="n")
        panel.set_xticks(sizes, [str(size) for size in sizes])
        panel.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        panel.yaxis.set_major_formatter("{x:g}")
        panel.minorticks_off()
        panel.grid(color="#e5e5e5")
    panels[0].set_ylabel("TFLOP/s, from malloc memory")
    figure.legend(handles=panels[0].get_lines(), loc="outside lower center", ncols=len(PEERS), frameon=False)
    return figure


def race(*paths: Path) -> Figure:
    runs = [run for path in paths for run in standings.read(path)]
    rows = [row for row in standings.standings(runs) if not math.isnan(row.gain)]
    if not rows:
        sys.exit("chart.py: no program has both an alone and a warm run")
    groups = standings.by_group(sorted(rows, key=lambda row: row.gain))
    names = [name for name in GROUPS if name in groups]
    figure = plt.figure(figsize=(8, 0.9 + 0.4 * len(names) + 0.22 * len(rows)), layout="constrained")
    heights = [len(groups[name]) for name in names]
    for name, panel in zip(names, figure.subplots(len(names), sharex=True, squeeze=False, height_ratios=heights)[:, 0]):
        group = groups[name]
        places = [row.program for row in group]
        bars = panel.barh(
            places, [row.gain - 1 for row in group], 0.7, 1, color="#0072b2", label="the service is running"
        )
        panel.plot([row.cold_gain for row in group], places, "o", color="#e69f00", markersize=4, label="cold start")
        panel.plot([row.limit for row in group], places, "|", color="black", label="limit, if the GPU took no time")
        panel.secondary_yaxis("right").set_yticks(range(len(group)), [f"{row.gain:.2f}" for row in group])
        panel.axvline(1, color="#555555", linewidth=0.8)
        panel.set_title(f"{GROUPS[name]}: {standings.headline(group)}", fontsize=9, loc="left")
        panel.set(xscale="log", ylim=(-0.6, len(group) - 0.4))
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.xaxis.set_minor_formatter("")
    panel.set(
        xlabel="times as fast with gpublas, start-up included",
        xlim=(0.95 * min(1, *(min(row.gain, row.cold_gain) for row in rows)), None),
    )
    figure.legend(handles=[bars, *panel.get_lines()[:2]], loc="outside lower center", ncols=3, frameon=False)
    return figure


if __name__ == "__main__":
    charts: dict[str, Callable[..., Figure]] = {"speed": speed, "race": race}
    if len(sys.argv) < 4 or sys.argv[1] not in charts:
        sys.exit(__doc__)
    # The same figures then give the same file.
    plt.rcParams.update({"svg.hashsalt": "gpublas", "svg.fonttype": "none"})
    charts[sys.argv[1]](*map(Path, sys.argv[3:])).savefig(sys.argv[2], metadata={"Date": None})
