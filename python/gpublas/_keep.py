"""Holding arrays on the GPU."""

from __future__ import annotations

import contextlib
import threading
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from gpublas._binding import installed_meanwhile
from gpublas._library import library

if TYPE_CHECKING:
    from numpy.typing import NDArray

# Blocks may nest or overlap, and name the same memory.
_lock = threading.RLock()
_holders: Counter[int] = Counter()  # by the id of an array
_locked: dict[int, NDArray[Any]] = {}  # the same; those that we have made read-only
_sizes: defaultdict[int, list[int]] = defaultdict(list)  # by address


def _with_bases(array: NDArray[Any]) -> list[NDArray[Any]]:
    import numpy as np

    return [array, *(_with_bases(array.base) if isinstance(array.base, np.ndarray) else [])]


def _make_writeable(array: NDArray[Any]) -> bool:
    """NumPy refuses while the array's base is read-only, and always if it wraps foreign memory such as a tensor's."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            array.flags.writeable = True
        except (ValueError, DeprecationWarning):
            return False
    return True


@contextlib.contextmanager
def _read_only(arrays: list[NDArray[Any]]) -> Iterator[None]:
    with _lock:
        _holders.update(map(id, arrays))
        for array in [array for array in arrays if array.flags.writeable and _make_writeable(array)]:
            array.flags.writeable = False
            _locked[id(array)] = array
    try:
        yield
    finally:
        with _lock:
            _holders.subtract(map(id, arrays))
            for array in sorted(_locked.values(), key=lambda locked: len(_with_bases(locked))):
                if _holders[id(array)] == 0 and _make_writeable(array):
                    del _locked[id(array)]
            for key in {id(array) for array in arrays if _holders[id(array)] == 0}:
                del _holders[key]


@contextlib.contextmanager
def _held(address: int, size: int) -> Iterator[bool]:
    with _lock:
        _sizes[address].append(size)
        is_held = bool(library().gpublas_keep(address, max(_sizes[address])))
    try:
        yield is_held
    finally:
        with _lock:
            _sizes[address].remove(size)
            if not _sizes[address]:
                del _sizes[address]
                library().gpublas_release_promise(address)
            elif max(_sizes[address]) < size:
                library().gpublas_keep(address, max(_sizes[address]))


@contextlib.contextmanager
def keep(*arrays: NDArray[Any]) -> Iterator[bool]:
    """Holds copies of contiguous NumPy arrays on the GPU during the block, and yields whether it has them all.

    The arrays, and those that they are views of, are read-only meanwhile. If one is changed by another way, such as
    an older view, that is noticed before its next use, and calls then run as they would have without the copy.
    """
    import numpy as np

    for array in arrays:
        if not isinstance(array, np.ndarray) or array.dtype.char not in "fdFD":
            kind = f"an array of {array.dtype}" if isinstance(array, np.ndarray) else type(array).__name__
            raise TypeError(f"keep() takes NumPy arrays of float32, float64, complex64 or complex128, not {kind}")
        if not array.flags.forc:
            raise ValueError("keep() takes contiguous arrays: pass the one that this is a view of, or use a copy")
    guarded = [part for array in arrays for part in _with_bases(array)]
    with installed_meanwhile(), _read_only(guarded), contextlib.ExitStack() as stack:
        are_held = [stack.enter_context(_held(array.ctypes.data, array.nbytes)) for array in arrays]
        yield all(are_held)
