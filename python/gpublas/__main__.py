"""Runs a Python program with gpublas as its BLAS. The options are those of `gpublas run`."""

from __future__ import annotations

import argparse
import itertools
import os
import sys

from gpublas import _workers
from gpublas._command import become, command
from gpublas._library import ON_WINDOWS

_VERBS = ("info", "run", "bench", "serve", "stop")


def parse(words: list[str]) -> tuple[dict[str, str], list[str]]:
    """Our options, and the arguments for Python."""
    parser = argparse.ArgumentParser(
        prog="python -m gpublas",
        usage="%(prog)s [OPTION]... (SCRIPT | -m MODULE | -c CODE) [ARGUMENT]...\n"
        f"       %(prog)s ({' | '.join(_VERBS)}) [ARGUMENT]...",
        description=__doc__,
        allow_abbrev=False,
    )
    parser.add_argument("--log", metavar="summary|calls|off", help="say on stderr where the BLAS calls ran, and why")
    parser.add_argument("--json", metavar="FILE", help="write the summary to FILE")
    parser.add_argument("--mode", metavar="auto|cpu|gpu")
    parser.add_argument("--start", metavar="auto|now")
    parser.add_argument("--reuse", metavar="[auto|on|off]", help="keep unchanged matrices on the GPU; alone, on")
    parser.add_argument("program", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    # Short options, such as -m, are Python's.
    ours = list(itertools.takewhile(lambda word: word == "-h" or word[:2] == "--" or word[:1] != "-", words))
    # To argparse an optional value would be any next word, the script's name too.
    valued = [
        "--reuse=on" if word == "--reuse" and after.strip().lower() not in ("auto", "on", "off") else word
        for word, after in zip(ours, [*ours[1:], ""])
    ]
    options = vars(parser.parse_args(valued))
    program = words[len(ours) - len(options.pop("program")) :]
    if not program:
        parser.error("name a script, a module or code to run")
    return {name: value for name, value in options.items() if value is not None}, program


def main(words: list[str]) -> None:
    if words and words[0] in (*_VERBS, "--version"):
        become([command(), *words])
    options, program = parse(words)
    # The interpreter's own flags, such as -O, are passed on. Python 3.9 does not keep them.
    original = getattr(sys, "orig_argv", [])
    flags = original[1 : -len(words) - (2 if original[-len(words) - 1 :][:1] == ["gpublas"] else 1)]
    python = [sys.executable, *flags, *program]
    if not ON_WINDOWS:
        become([command(), "run", *(f"--{name}={value}" for name, value in options.items()), "--", *python])
    os.environ.update({f"GPUBLAS_{name.upper()}": value for name, value in options.items()})
    _workers.pass_on()
    become(python)


if __name__ == "__main__":
    main(sys.argv[1:])
