"""Control of the GPU service between timed runs."""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path


def stop(command: Path) -> None:
    subprocess.run([command, "stop"], check=True, stdout=subprocess.DEVNULL)


def await_start(command: Path) -> None:
    warm_up = "import ctypes; ctypes.CDLL(None).gpublas_warm_up()"
    subprocess.run([command, "run", "--", sys.executable, "-S", "-c", warm_up], check=True)


@contextlib.contextmanager
def of_our_own(command: Path) -> Iterator[Path]:
    """Gives a scratch folder. It is also TMPDIR, so that no service of the user's is stopped."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TMPDIR"] = scratch
        try:
            yield Path(scratch)
        finally:
            stop(command)
