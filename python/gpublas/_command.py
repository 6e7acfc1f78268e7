"""The gpublas command."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from typing import NamedTuple, NoReturn

from gpublas import _places
from gpublas._binding import is_installed
from gpublas._library import ON_WINDOWS, library, locate


def become(program: list[str]) -> NoReturn:
    if ON_WINDOWS:
        # The console sends Ctrl-C to the child as well.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(program))
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(program[0], program)


def command() -> str:
    return str(locate(_places.COMMAND))


def main() -> NoReturn:
    become([command(), *sys.argv[1:]])


class Info(NamedTuple):
    """Print it, or let a notebook show it."""

    version: str
    is_installed: bool
    has_gpu: bool
    details: str

    def __repr__(self) -> str:
        state = "installed" if self.is_installed else "not installed; gpublas.install() does that"
        where = "Large calls can run on the GPU." if self.has_gpu else "All calls run on the CPU."
        return f"gpublas {self.version}, {state}\n{self.details}{where}"


def info() -> Info:
    """Says which GPU and CUDA gpublas finds, or what is missing and how to get it."""
    asked = subprocess.run(
        [command(), "info", "--brief"], check=False, stdout=subprocess.PIPE, text=True, errors="replace"
    )
    return Info(library().gpublas_version().decode(), is_installed(), asked.returncode == 0, asked.stdout)
