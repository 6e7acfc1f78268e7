"""usage: python -m gpublas [OPTION]... (SCRIPT | -m MODULE | -c CODE) [ARGUMENT]...
       python -m gpublas (info | run | bench | serve | stop) [ARGUMENT]...

Runs a Python program with gpublas as its BLAS. The options are those of `gpublas run`:

  --log summary|calls|off   say on stderr where the BLAS calls ran, and why
  --json FILE               write the summary to FILE
  --mode auto|cpu|gpu
  --start auto|now
  --reuse[=auto|on|off]     whether matrices that keep coming back unchanged stay on the GPU
"""

import os
import sys

from gpublas import _workers
from gpublas._command import become, command
from gpublas._library import ON_WINDOWS

_OPTIONS = ("--log", "--json", "--mode", "--start", "--reuse")


def main(words: list[str]) -> None:
    if words[:1] in (["info"], ["run"], ["bench"], ["serve"], ["stop"], ["--version"]):
        become([command(), *words])
    options, program = {}, words
    while program and program[0].partition("=")[0] in _OPTIONS:
        if program[0] == "--reuse":
            program = ["--reuse=on", *program[1:]]
        option, value, *program = [*program[0].split("=", 1), *program[1:]] if program[1:] else ["", ""]
        options[option] = value
    if not program or program[0] in ("-h", "--help"):
        print(__doc__, end="", file=sys.stdout if program else sys.stderr)
        sys.exit(0 if program else 2)
    # Such as -O. Python 3.9 does not keep them.
    original = getattr(sys, "orig_argv", [])
    flags = original[1 : -len(words) - (2 if original[-len(words) - 1 :][:1] == ["gpublas"] else 1)]
    python = [sys.executable, *flags, *program]
    if not ON_WINDOWS:
        become([command(), "run", *map("=".join, options.items()), "--", *python])
    os.environ.update({f"GPUBLAS_{option[2:].upper()}": value for option, value in options.items()})
    _workers.pass_on()
    become(python)


if __name__ == "__main__":
    main(sys.argv[1:])
