"""Rewrites the tables of Markdown pages from what figures.py has measured. usage: tables.py FOLDER PAGE...

A table stands between the lines `<!-- figures: PART -->` and `<!-- end -->`. It stays as it is while FOLDER lacks
PART.txt. The part `conditions` lists the hosts and commits.
"""

import csv
import math
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import standings

Row = list[str]
PEERS = {"openblas": "OpenBLAS", "nvblas": "NVBLAS, tuned", "alone": "Alone", "without": "Alone"}
# gpublas as the others are compared with it. The first that a table has counts.
OURS = "gpublas", "auto", "reuse"


def figure(number: float) -> str:
    """Three significant digits."""
    return "" if math.isnan(number) else f"{number:,.{max(2 - math.floor(math.log10(float(f'{number:.3g}'))), 0)}f}"


def timings(path: Path) -> Iterator[Row]:
    runs: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            runs[row["case"]][row["peer"]].append(float(row["seconds"]))
    seconds = {case: {peer: statistics.median(own) for peer, own in times.items()} for case, times in runs.items()}
    peers = list(dict.fromkeys(peer for times in seconds.values() for peer in times))
    ours = next(peer for peer in OURS if peer in peers)
    baselines = [peer for peer in peers if peer in ("openblas", "without")]
    is_brief = max(times.get(ours, 0) for times in seconds.values()) < 1e-3
    unit, factor = ("Microseconds", 1e6) if is_brief else ("Milliseconds", 1e3)
    yield [unit, *(PEERS.get(peer, peer) for peer in peers), *["Gain"] * len(baselines)]
    for case, times in seconds.items():
        gains = [times.get(peer, math.nan) / times.get(ours, math.nan) for peer in baselines]
        yield [f"`{case}`", *map(figure, [*(factor * times.get(peer, math.nan) for peer in peers), *gains])]


def race(path: Path) -> Iterator[Row]:
    rows = standings.standings(standings.read(path))
    times = {"Alone, s": "alone", "With gpublas, s": "warm"}
    gains = {"Gain": "gain", "Cold": "cold_gain", "Limit": "limit"}
    columns = {
        title: [getattr(row, name) for row in rows]
        for title, name in (times | gains).items()
        if any(not math.isnan(getattr(row, name)) for row in rows)
    }
    yield ["Program", *columns]
    for row, numbers in zip(rows, zip(*columns.values())):
        yield [f"`{row.program}`", *map(figure, numbers)]
    yield ["Geometric mean", *(figure(standings.mean(columns[title])) if title in gains else "" for title in columns)]


def cluster(path: Path) -> Iterator[Row]:
    yield ["Solver", "Order", "Ranks", "Block", "Run", "Seconds", "GFLOP/s"]
    with path.open(newline="") as file:
        for row in sorted(csv.DictReader(file), key=lambda row: row["solver"]):
            described = [row[name] for name in ("solver", "order", "ranks", "block", "side")]
            yield [*described, figure(float(row["seconds"])), row["gflops"]]


def as_it_is(path: Path) -> Iterator[Row]:
    return csv.reader(path.read_text().splitlines())


def markdown(rows: Iterable[Row]) -> str:
    heading, *body = ("| " + " | ".join(row) + " |\n" for row in rows)
    return heading + "|---|" + "--:|" * (heading.count("|") - 2) + "\n" + "".join(body)


def conditions(folder: Path) -> str:
    parts = defaultdict(list)
    for path in sorted(folder.glob("*.txt")):
        parts[path.read_text().strip()].append(path.stem)
    if len(parts) == 1:
        return f"{min(parts)}.\n"
    return "".join(f"- {', '.join(names)}: {host}.\n" for host, names in parts.items())


def text_of(part: str, folder: Path) -> str:
    if part == "conditions":
        return conditions(folder)
    path = folder / f"{part}.csv"
    first_column = path.read_text().partition(",")[0]
    return markdown({"case": timings, "program": race, "solver": cluster}.get(first_column, as_it_is)(path))


def rewritten(table: re.Match[str], folder: Path) -> str:
    opening, part, closing = table.groups()
    is_measured = any(folder.glob("*.txt" if part == "conditions" else f"{part}.txt"))
    return f"{opening}\n{text_of(part, folder)}\n{closing}" if is_measured else table[0]


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    marked = re.compile(r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    for page in map(Path, sys.argv[2:]):
        page.write_text(marked.sub(lambda table: rewritten(table, Path(sys.argv[1])), page.read_text()))
