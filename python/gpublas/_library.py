"""The C library."""

from __future__ import annotations

import ctypes
import functools
import os
import sys
from ctypes import c_char_p, c_int, c_size_t, c_void_p
from pathlib import Path

from gpublas import _places

ON_WINDOWS = os.name == "nt"
FOLDER_IN_BUNDLE = "gpublas.libs"

_PROTOTYPES = {
    "version": (c_char_p, []),
    "install": (c_int, []),
    "uninstall": (None, []),
    "summary": (c_size_t, [c_char_p, c_size_t]),
    "get_mode": (c_int, []),
    "set_mode": (None, [c_int]),
    "set_reuse": (None, [c_int]),
    "warm_up": (c_int, []),
    "keep": (c_int, [c_void_p, c_size_t]),
    "release_promise": (None, [c_void_p]),
}


def pyinstaller_hooks() -> list[str]:
    return [str(Path(__file__).with_name("pyinstaller"))]


def locate(place: str) -> Path:
    packages = Path(__file__).parents[1]
    bundled = [packages / FOLDER_IN_BUNDLE / Path(place).name] if getattr(sys, "frozen", False) else []
    # Some systems keep a wheel's binaries in another folder than its Python files.
    for path in (*bundled, packages / place, *(Path(folder, place) for folder in sys.path)):
        if path.exists():
            return path.resolve()
    raise FileNotFoundError(f"gpublas is not completely installed: {place} is missing")


def is_preloaded() -> bool:
    return not ON_WINDOWS and hasattr(ctypes.CDLL(None), "gpublas_version")


@functools.cache
def library() -> ctypes.CDLL:
    """One that was preloaded comes first, since two copies would each start the GPU."""
    loaded = ctypes.CDLL(None if is_preloaded() else str(locate(_places.LIBRARY)))
    if not all(hasattr(loaded, f"gpublas_{name}") for name in _PROTOTYPES):
        raise RuntimeError("an older gpublas is preloaded into this process; remove it from LD_PRELOAD")
    for name, (result, arguments) in _PROTOTYPES.items():
        function = getattr(loaded, f"gpublas_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded
