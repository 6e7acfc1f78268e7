"""In automatic mode a call gives one answer: repeated, in a process that has started the GPU and in one that has not."""

import ctypes
import os
import pickle
import subprocess
import sys

import numpy as np
from scipy import linalg

GPU_CALLS, BYTES_UPLOADED = 0, 4
AUTO, CPU, GPU = range(3)


def noise(rows, cols=None, dtype=float):
    real, imaginary = np.random.default_rng(rows).standard_normal((2, rows, cols or rows))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def hermitian(order, dtype=float):
    return noise(order, dtype=dtype) + noise(order, dtype=dtype).conj().T


def ring(order, dtype=float):
    """All but two of its eigenvalues come in pairs."""
    return linalg.circulant([2, -1] + [0] * (order - 3) + [-1]).astype(dtype)


def equal_correlations(order):
    return np.eye(order) + 1


def definite(order, dtype=float):
    return hermitian(order, dtype) + 8 * order**0.5 * np.eye(order)


def samples(covariance):
    return [np.random.default_rng(1).multivariate_normal(np.zeros(len(covariance)), covariance, 3)]


# The inputs are made without the BLAS, whose rounding differs by side. Complex problems are at home on the GPU from
# order 504.
WITH_DISTINCT_VALUES = {
    "multivariate_normal": lambda: samples(definite(500)),
    "eigh": lambda: np.linalg.eigh(hermitian(200, complex)),
    "eigh of a pencil": lambda: linalg.eigh(hermitian(200), definite(200)),
    "svd": lambda: np.linalg.svd(noise(400, 150), full_matrices=False),
    "eig": lambda: np.linalg.eig(noise(200)),
    "eigvals": lambda: [np.linalg.eigvals(noise(200))],
}
AT_HOME_ON_THE_HOST = {
    "multivariate_normal, equal correlations": lambda: samples(equal_correlations(300)),
    "eigh of a ring": lambda: np.linalg.eigh(ring(560)),
    "eigh of a ring, in part": lambda: linalg.eigh(ring(300), subset_by_index=[0, 1]),
    "eigh in single precision": lambda: linalg.eigh(hermitian(400, np.float32)),
    "svd in full": lambda: np.linalg.svd(noise(300, 150)),
    "schur": lambda: linalg.schur(noise(150)),
    "pivoted qr": lambda: linalg.qr(np.sign(noise(300)), pivoting=True),
}
AT_HOME_ON_THE_GPU = {
    "eigh of a large ring": lambda: np.linalg.eigh(ring(504, complex)),
    "a large pencil": lambda: linalg.eigh(ring(504, complex), ring(504, complex) + np.eye(504)),
    # The host's first result stands, as the GPU declines a diagonal matrix.
    "svd of a diagonal": lambda: np.linalg.svd(np.diag(np.arange(504) // 2 + 1 + 0j)),
}
CALLS = WITH_DISTINCT_VALUES | AT_HOME_ON_THE_HOST | AT_HOME_ON_THE_GPU


def expect_alike(name, first, second):
    for x, y in zip(first, second, strict=True):
        most = 1e-8 if x.real.dtype == float else 1e-2
        assert np.abs(x - y).max() <= most * max(np.abs(x).max(), 1), name


def in_mode(mode, call):
    library.gpublas_set_mode(mode)
    result = call()
    library.gpublas_set_mode(AUTO)
    return result


def output_of(*arguments, **settings):
    command = [sys.executable, __file__, *arguments]
    return pickle.loads(subprocess.run(command, env=os.environ | settings, stdout=subprocess.PIPE, check=True).stdout)


if len(sys.argv) > 1:
    pickle.dump([tuple(CALLS[name]()) for name in sys.argv[1:]], sys.stdout.buffer)
    sys.exit()

library = ctypes.CDLL(None)
library.gpublas_counter.restype = ctypes.c_uint64
on_host = [*WITH_DISTINCT_VALUES, *AT_HOME_ON_THE_HOST]
before_the_start = dict(zip(on_host, output_of(*on_host), strict=True))
before_the_start |= {name: output_of(name)[0] for name in AT_HOME_ON_THE_GPU}

for name, call in WITH_DISTINCT_VALUES.items():
    calls = library.gpublas_counter(GPU_CALLS)
    for mode in CPU, GPU:
        expect_alike(name, before_the_start[name], in_mode(mode, call))
    assert library.gpublas_counter(GPU_CALLS) > calls, name

for name, call in CALLS.items():
    calls, uploaded = library.gpublas_counter(GPU_CALLS), library.gpublas_counter(BYTES_UPLOADED)
    for _ in range(2 if name in AT_HOME_ON_THE_GPU else 20 if name == "multivariate_normal" else 6):
        expect_alike(name, before_the_start[name], call())
    calls, uploaded = library.gpublas_counter(GPU_CALLS) - calls, library.gpublas_counter(BYTES_UPLOADED) - uploaded
    print(f"{name}: {calls} calls on the GPU, {uploaded} bytes sent")
    if name in AT_HOME_ON_THE_GPU:
        assert calls == (0 if "diagonal" in name else 2), name

values, vectors = before_the_start["eigh of a ring"]
assert np.allclose(ring(560) @ vectors, vectors * values)
values, vectors = before_the_start["eig"]
expect_alike("eigvals, then eig", before_the_start["eigvals"], [values])
assert np.allclose(noise(200) @ vectors, vectors * values) and (np.diff(np.abs(values)) <= 0).all()
u, s, vt = before_the_start["svd of a diagonal"]
assert np.allclose(u * s @ vt, np.diag(np.arange(504) // 2 + 1 + 0j))
values, vectors = before_the_start["eigh of a large ring"]
assert np.allclose(ring(504) @ vectors, vectors * values)

# Without a GPU nothing changes.
alone, beside = (output_of(*WITH_DISTINCT_VALUES, **each) for each in ({"LD_PRELOAD": ""}, {"GPUBLAS_DEVICES": "none"}))
assert all(np.array_equal(x, y) for pair in zip(alone, beside, strict=True) for x, y in zip(*pair, strict=True))
