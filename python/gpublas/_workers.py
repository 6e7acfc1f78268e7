"""The environment by which the processes that this one starts get gpublas too."""

from __future__ import annotations

import ctypes
import os
import warnings
from pathlib import Path

from gpublas import _places
from gpublas._library import ON_WINDOWS, is_preloaded, locate

# What has been put before each variable's own value, or in its place.
_added: dict[str, str] = {}


def hooks_folder() -> Path:
    return locate(_places.LIBRARY).with_name("gpublas-python")


def _as_gpublas_run_sets(library: Path) -> dict[str, str]:
    # Only glibc follows this path. A program that is linked to musl would be stopped by a library that it could find.
    path = Path(f"/$LIB/../../../..{library}")
    try:
        ctypes.CDLL(str(path), os.RTLD_NOLOAD)
    except OSError:
        path = library
    # LD_PRELOAD is split at spaces as well as colons.
    if " " in str(path):
        return {"LD_LIBRARY_PATH": str(path.parent), "LD_PRELOAD": path.name}
    return {"LD_PRELOAD": str(path)}


def _entries() -> dict[str, str]:
    library = locate(_places.LIBRARY)
    if is_preloaded():
        return {}
    if os.pathsep in str(library):
        warnings.warn(f"workers will run without gpublas, since its path has a '{os.pathsep}': {library}", stacklevel=2)
        return {}
    return {"PYTHONPATH": str(hooks_folder()), **({} if ON_WINDOWS else _as_gpublas_run_sets(library))}


def pass_on() -> None:
    for variable, entry in _entries().items():
        _added[variable] = entry
        os.environ[variable] = os.pathsep.join(filter(None, [entry, os.environ.get(variable)]))
    if not ON_WINDOWS and not os.environ.get("GPUBLAS_RECORD"):
        os.environ["GPUBLAS_RECORD"] = _added["GPUBLAS_RECORD"] = "on"


def take_back() -> None:
    while _added:
        variable, entry = _added.popitem()
        entries = os.environ.pop(variable, "").split(os.pathsep)
        if entry in entries:
            entries.remove(entry)
        if any(entries):
            os.environ[variable] = os.pathsep.join(entries)
