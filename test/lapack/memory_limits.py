"""The copy that guards an input against a GPU's failure never takes memory that the program needs."""

import ctypes
import resource

import numpy as np
from scipy.linalg import lapack

library = ctypes.CDLL(None)
library.gpublas_counter.restype = ctypes.c_uint64
# More than the addresses that malloc reserves for a thread's heap.
ROWS, COLS = 140_000, 64
COPY = 8 * ROWS * COLS


def bytes_listed(file, label):
    with open(f"/proc/self/{file}") as lines:
        return next(int(line.split()[1]) << 10 for line in lines if line.startswith(label))


def factorises_on_gpu():
    calls = library.gpublas_counter(0)
    a[:] = original
    assert lapack.dgetrf(a, overwrite_a=True)[-1] == 0
    assert np.allclose(a[:COLS], expected)
    return library.gpublas_counter(0) > calls


original = np.random.default_rng(0).standard_normal((COLS, ROWS)).T
a = original.copy(order="F")
library.gpublas_set_mode(1)
expected = lapack.dgetrf(a, overwrite_a=True)[0][:COLS].copy()
library.gpublas_set_mode(2)
assert lapack.dgetrf(original[:200])[-1] == 0

unlimited = resource.getrlimit(resource.RLIMIT_DATA)
for limit, label in (resource.RLIMIT_DATA, "VmData"), (resource.RLIMIT_AS, "VmSize"):
    resource.setrlimit(limit, (1 << 44, unlimited[1]))
    assert factorises_on_gpu()
    # With room for the copy, the program has that room again at once.
    resource.setrlimit(limit, (bytes_listed("status", label) + 3 * COPY // 2, unlimited[1]))
    assert factorises_on_gpu()
    assert np.ones(5 * COPY // 4, np.uint8).all()
    # Without, the host works in place.
    resource.setrlimit(limit, (bytes_listed("status", label) + COPY // 2, unlimited[1]))
    assert not factorises_on_gpu()
    resource.setrlimit(limit, unlimited)

# A copy that is kept for the next call is the system's to take back, unless it is negligible.
assert factorises_on_gpu()
assert bytes_listed("smaps_rollup", "LazyFree") > 0.9 * COPY or bytes_listed("../meminfo", "MemAvailable") > 250 * COPY
