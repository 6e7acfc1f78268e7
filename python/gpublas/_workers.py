"""How the Python processes that this one starts come to install gpublas too.

Nothing is preloaded into them, so no other program, and no Python that cannot load the library, is harmed.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gpublas import _places
from gpublas._library import ON_WINDOWS, is_preloaded, locate

# What has been put before each variable's own value.
_added: dict[str, str] = {}


def hooks_folder() -> Path:
    return locate(_places.LIBRARY).with_name("gpublas-python")


def _entries() -> dict[str, str]:
    entries = {} if ON_WINDOWS or os.environ.get("GPUBLAS_RECORD") else {"GPUBLAS_RECORD": "on"}
    if is_preloaded():
        return entries
    # The folder's sitecustomize module looks for the second variable.
    paths = {"PYTHONPATH": str(hooks_folder()), "GPUBLAS_PYTHON_PACKAGE": str(Path(__file__).parents[1])}
    if not any(os.pathsep in path for path in paths.values()):
        return entries | paths
    warnings.warn(f"some workers will run without gpublas, since its path has a '{os.pathsep}'", stacklevel=2)
    return entries


def _without(variable: str, entry: str) -> list[str]:
    value = os.environ.get(variable)
    return [other for other in value.split(os.pathsep) if other != entry] if value else []


class _WhenUnpickled:
    def __init__(self, action: Callable[[], None]) -> None:
        self.action = action

    def __reduce__(self) -> tuple[Any, ...]:
        return self.action, ()


def _inherited_by_workers() -> dict[str, Any]:
    """multiprocessing pickles this for each worker, also where PYTHONPATH is ignored: under -I, and in a bundle."""
    import multiprocessing

    return getattr(multiprocessing.current_process(), "_config", {})


def pass_on(in_worker: Callable[[], None] | None = None) -> None:
    for variable, entry in _entries().items():
        _added[variable] = entry
        os.environ[variable] = os.pathsep.join([entry, *_without(variable, entry)])
    if in_worker is not None and not is_preloaded():
        _inherited_by_workers()["gpublas"] = _WhenUnpickled(in_worker)


def take_back() -> None:
    _inherited_by_workers().pop("gpublas", None)
    while _added:
        variable, entry = _added.popitem()
        if rest := _without(variable, entry):
            os.environ[variable] = os.pathsep.join(rest)
        else:
            os.environ.pop(variable, None)
