"""Draws speed against size from the CSV of `gpublas bench sizes`. usage: chart.py FIGURES.csv CHART.svg"""

import csv
import sys
from collections import defaultdict

import matplotlib.pyplot as plt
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

Curves = dict[tuple[str, str], dict[int, float]]


def read_teraflops(path: str) -> Curves:
    """By routine and peer, and then by size. Only plain square cases count."""
    curves: Curves = defaultdict(dict)
    with open(path, newline="") as file:
        for row in csv.DictReader(file):
            routine, _, size = row["case"].partition(":")
            if size.isdigit():
                curves[routine, row["peer"]][int(size)] = float(row["gflops"]) / 1000
    return curves


def draw(curves: Curves, path: str) -> None:
    # The same figures then give the same file.
    plt.rcParams.update({"svg.hashsalt": "gpublas", "svg.fonttype": "none"})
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
    figure.savefig(path, metadata={"Date": None})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(read_teraflops(sys.argv[1]), sys.argv[2])
