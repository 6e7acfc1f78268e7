"""The summary of a stretch of a program."""

from __future__ import annotations

import contextlib
import ctypes
import html
import json
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from gpublas._binding import installed_meanwhile
from gpublas._library import library


class Row(NamedTuple):
    """The calls of one routine that ran in one place for one reason."""

    routine: str
    ran_on: str
    reason: str
    why: str
    calls: int
    seconds: float
    bytes_up: int
    bytes_down: int


_HEADINGS = ("routine", "ran on", "calls", "seconds", "MB up", "MB down", "why")
_NUMBERS = range(2, 6)


class Profile:
    """It is filled in as its block ends. Print it, or let a notebook show it."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.remarks: list[str] = []
        self.run_seconds = 0.0
        self.seconds_inside = 0.0
        self.seconds_within_reach = 0.0

    @property
    def share_inside(self) -> float:
        """Of the block's time, that which was spent in BLAS and LAPACK."""
        return self.seconds_inside / self.run_seconds if self.run_seconds > 0 else 0.0

    def calls(self, routine: str | None = None, ran_on: str | None = None) -> int:
        """Such as calls("dgemm", "gpu")."""
        return sum(row.calls for row in self.rows if routine in (None, row.routine) and ran_on in (None, row.ran_on))

    def _cells(self) -> list[tuple[str, ...]]:
        def cells_of(row: Row) -> tuple[str, ...]:
            moved = (f"{size / 1e6:.1f}" for size in (row.bytes_up, row.bytes_down))
            return (row.routine, row.ran_on, str(row.calls), f"{row.seconds:.6f}", *moved, row.why)

        return [_HEADINGS, *map(cells_of, self.rows)] if self.rows else []

    def _closing_lines(self) -> list[str]:
        if not self.rows:
            return ["No BLAS or LAPACK call reached gpublas."]
        share = self.share_inside
        took = f"BLAS and LAPACK took {self.seconds_inside:.3f} s of {self.run_seconds:.3f} s, or {share:.0%}"
        left = self.run_seconds - self.seconds_within_reach
        reach = f"Calls that a GPU could take took {self.seconds_within_reach:.3f} s"
        if left > 0.01 * self.run_seconds:
            reach += f"; if they took none, the run would be {self.run_seconds / left:.2f} times as fast"
        return [*self.remarks, took, reach]

    def __repr__(self) -> str:
        table = self._cells()
        widths = [max(map(len, column)) for column in zip(*table)]
        formats = [f"{'>' if column in _NUMBERS else '<'}{width}" for column, width in enumerate(widths)]
        return "\n".join(["  ".join(map(format, cells, formats)).rstrip() for cells in table] + self._closing_lines())

    def _repr_html_(self) -> str:
        def line(cells: tuple[str, ...]) -> str:
            tag = "th" if cells is _HEADINGS else "td"
            return "".join(
                f'<{tag} style="text-align: {"right" if column in _NUMBERS else "left"}">{html.escape(cell)}</{tag}>'
                for column, cell in enumerate(cells)
            )

        table = "".join(f"<tr>{line(cells)}</tr>" for cells in self._cells())
        return f"<table>{table}</table><p>{'<br>'.join(map(html.escape, self._closing_lines()))}</p>"


def _totals() -> Any:
    text = ctypes.create_string_buffer(1 << 16)
    while (length := library().gpublas_summary(text, len(text))) >= len(text):
        text = ctypes.create_string_buffer(2 * length)
    if length == 0:
        raise MemoryError("gpublas has no memory for its summary")
    return json.loads(text.value.decode(errors="replace"))


def _growth(before: Any, after: Any, kind: str, keys: tuple[str, ...], counts: tuple[str, ...]) -> list[Any]:
    """The entries of that kind whose first count has grown, with what each count has grown by."""
    earlier = {tuple(entry[key] for key in keys): entry for entry in before[kind]}
    grown = []
    for entry in after[kind]:
        old = earlier.get(tuple(entry[key] for key in keys), {})
        grown.append(entry | {count: max(entry[count] - old.get(count, 0), 0) for count in counts})
    return [entry for entry in grown if entry[counts[0]] > 0]


def _fill(result: Profile, before: Any, after: Any) -> None:
    rows = _growth(before, after, "routines", Row._fields[:3], Row._fields[4:])
    result.rows = sorted((Row(*(row[field] for field in Row._fields)) for row in rows), key=lambda row: -row.seconds)
    result.remarks = [
        "{routine}: results from the GPU that failed the check of {check}, and were replaced: {times}".format(**entry)
        for entry in _growth(before, after, "rejections", ("routine", "check"), ("times",))
    ]
    if any(row.reason == "no_gpu" for row in result.rows):
        result.remarks.append(f"GPU: {after['gpu']}; gpublas.info() says more")
    result.run_seconds = after["run_seconds"] - before["run_seconds"]
    result.seconds_inside = min(max(after["seconds_inside"] - before["seconds_inside"], 0), result.run_seconds)
    reach = after["seconds_within_reach"] - before["seconds_within_reach"]
    result.seconds_within_reach = min(max(reach, 0), result.seconds_inside)


def _show(result: Profile) -> None:
    ipython: Any = sys.modules.get("IPython")
    if ipython is not None and ipython.get_ipython() is not None:
        ipython.display.display(result)
    else:
        print(result)


@contextlib.contextmanager
def profile(*, quiet: bool = False) -> Iterator[Profile]:
    """Counts the block's calls, in all threads and workers: where they ran, and why. Shows them unless `quiet`."""
    result = Profile()
    with installed_meanwhile():
        before = _totals()
        try:
            yield result
        finally:
            _fill(result, before, _totals())
            if not quiet:
                _show(result)
