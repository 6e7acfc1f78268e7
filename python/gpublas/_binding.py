"""Switching gpublas on and off in a running process."""

from __future__ import annotations

import contextlib
import functools
import importlib.machinery
import importlib.util
import os
import sys
import threading
from collections.abc import Iterator
from typing import Any

from gpublas import _workers
from gpublas._library import ON_WINDOWS, is_preloaded, library

_MODES = ("auto", "cpu", "gpu")


class _State:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.is_asked_for = is_preloaded()
        self.blocks = 0  # `with` blocks that need it meanwhile
        self.has_joined = False
        self.modes: list[list[int]] = []  # the one from before the blocks, and that of each


_state = _State()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(_state, "lock", threading.RLock()))


@functools.cache
def _register_with_threadpoolctl() -> None:
    spec = importlib.util.spec_from_file_location("_gpublas_hooks", _workers.hooks_folder() / "sitecustomize.py")
    assert spec is not None and spec.loader is not None
    hooks = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(hooks)
    if "threadpoolctl" in sys.modules:
        hooks.register_with(sys.modules["threadpoolctl"])


@functools.cache
def _follow_imports() -> None:
    """Windows tells the library of no load once the new module's imports are bound."""
    loader: Any = importlib.machinery.ExtensionFileLoader
    create_module = loader.create_module

    def create_and_bind(self: Any, spec: Any) -> Any:
        module = create_module(self, spec)
        with _state.lock:
            if _state.has_joined:
                library().gpublas_install()
        return module

    loader.create_module = create_and_bind


def _join() -> None:
    if ON_WINDOWS:
        _follow_imports()
    else:
        # Counting begins now, so that a later profile includes workers that are already running by then.
        library().gpublas_summary(None, 0)
    if not library().gpublas_install():
        raise RuntimeError("gpublas cannot be installed; the reason is on stderr")
    if not _state.has_joined:
        _state.has_joined = True
        _workers.pass_on(install_in_worker)
    if not is_preloaded():
        _register_with_threadpoolctl()


def _leave_if_unwanted() -> None:
    if not is_installed() and (_state.has_joined or is_preloaded()):
        library().gpublas_uninstall()
        _workers.take_back()
        _state.has_joined = False


def install(*, reuse: bool | str | None = None) -> None:
    """Sends BLAS and LAPACK calls through gpublas: those of modules imported so far or later, and of new workers.

    `reuse` sets GPUBLAS_REUSE, which says whether large matrices that keep coming back unchanged stay on the GPU.
    """
    words = ("off", "on", "auto")  # in the order of gpublas.h
    word = reuse.strip().lower() if isinstance(reuse, str) else words[bool(reuse)]
    if word not in words:
        raise ValueError(f"reuse must be True, False, 'on', 'off' or 'auto', not {reuse!r}")
    with _state.lock:
        _join()
        if reuse is not None:
            library().gpublas_set_reuse(words.index(word))
            os.environ["GPUBLAS_REUSE"] = word
        _state.is_asked_for = True


def install_in_worker() -> None:
    """A worker that cannot load the library, as on an older glibc, does without."""
    with contextlib.suppress(OSError, RuntimeError):
        install()


def uninstall() -> None:
    """Gives each module its own BLAS back, as soon as no `with` block needs gpublas. Running workers keep gpublas."""
    with _state.lock:
        _state.is_asked_for = False
        _leave_if_unwanted()


def is_installed() -> bool:
    return _state.is_asked_for or _state.blocks > 0


@contextlib.contextmanager
def installed_meanwhile() -> Iterator[None]:
    with _state.lock:
        if not _state.has_joined:
            _join()
        _state.blocks += 1
    try:
        yield
    finally:
        with _state.lock:
            _state.blocks -= 1
            _leave_if_unwanted()


@contextlib.contextmanager
def mode(name: str) -> Iterator[None]:
    """Within the block, the calls of all threads run on the "cpu", on the "gpu", or where "auto" finds them faster."""
    word = str(name).strip().lower()
    if word not in _MODES:
        raise ValueError(f"the mode is 'auto', 'cpu' or 'gpu', not {name!r}")
    own = [_MODES.index(word)]
    with _state.lock:
        _state.modes = [*(_state.modes or [[library().gpublas_get_mode()]]), own]
        library().gpublas_set_mode(*own)
    try:
        with installed_meanwhile():
            yield
    finally:
        # Blocks in different threads need not end in order.
        with _state.lock:
            _state.modes = [other for other in _state.modes if other is not own]
            library().gpublas_set_mode(*_state.modes[-1])
            if len(_state.modes) == 1:
                _state.modes = []


def warm_up() -> bool:
    """Waits until the GPU is ready, and says whether it is."""
    return bool(library().gpublas_warm_up())
