"""Programs that spend their time in LAPACK's less common routines. usage: solvers.py [--scale S] [NAME]...

Run it alone and under `gpublas run`. Each program prints its seconds, without making its input, and a number that
depends on all of its work.
"""

import argparse
import ctypes
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg
from scipy.linalg import cython_lapack, lapack
from scipy.spatial.distance import cdist

Array = Any
Work = Callable[[], float]


def noise(*shape: int) -> Array:
    return np.random.default_rng(shape).standard_normal(shape)


def kernel_matrix(n: int) -> Array:
    points = noise(n, 3)
    return np.exp(-cdist(points, points))


def square_root(n: int) -> Work:
    """gees, then trsyl on halves, quarters and so on."""
    a = noise(n, n) + 2 * n**0.5 * np.eye(n)
    return lambda: float(np.linalg.norm(linalg.sqrtm(a)))


def gramian(n: int) -> Work:
    """A stable system's controllability, from Lyapunov's equation: gees and trsyl."""
    a, b = noise(n, n) - 2 * n**0.5 * np.eye(n), noise(n, 4)
    return lambda: float(np.trace(linalg.solve_continuous_lyapunov(a, -b @ b.T)))


def self_consistent_field(n: int) -> Work:
    """The overlap is factorised once, and each step reduces its Fock matrix with sygst."""
    overlap, core = kernel_matrix(n) + np.eye(n), np.asfortranarray(noise(n, n))

    def work() -> float:
        factor, charges = linalg.cholesky(overlap, lower=True), np.zeros(n)
        for _ in range(6):
            reduced, _ = lapack.dsygst(core + np.diag(charges), factor, lower=True)
            values, vectors = linalg.eigh(reduced, driver="evd", overwrite_a=True, check_finite=False)
            charges = (vectors[:, : n // 4] ** 2).sum(axis=1)
        return float(values[: n // 4].sum())

    return work


def design_points(n: int) -> Work:
    """Chooses points until a Gaussian process is known well everywhere: pstrf."""
    features = noise(n, n // 2)
    covariance = np.asfortranarray(kernel_matrix(n) + features @ features.T / n)
    return lambda: float(sum(lapack.dpstrf(covariance, tol=tol, lower=True)[2] for tol in (0.3, 0.1, 0.03)))


def packed_covariance(n: int) -> Work:
    """A regression's coefficients and their variances: ppsv, pptrf and pptri."""
    packed, sides = lapack.dtrttp(kernel_matrix(n) + np.eye(n))[0], noise(n, 8)

    def work() -> float:
        inverse, _ = lapack.dpptri(n, lapack.dpptrf(n, packed)[0])
        return float(np.linalg.norm(lapack.dppsv(n, packed.copy(), sides)[0]) + np.linalg.norm(inverse))

    return work


def packed_modes(n: int) -> Work:
    """Normal modes from a packed Hessian: spev, which SciPy offers only to compiled code."""
    capsule, api = ctypes.py_object(cython_lapack.__pyx_capi__["dspev"]), ctypes.pythonapi
    api.PyCapsule_GetName.restype = api.PyCapsule_GetPointer.restype = ctypes.c_void_p
    address = api.PyCapsule_GetPointer(capsule, ctypes.c_void_p(api.PyCapsule_GetName(capsule)))
    dspev = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 9)(address)
    packed = lapack.dtrttp(noise(n, n))[0]

    def work() -> float:
        order, info = np.array(n, np.intc), np.array(0, np.intc)
        values, modes = np.empty(n), np.empty((n, n))
        arrays = order, packed.copy(), values, modes, order, np.empty(3 * n), info
        dspev(b"V", b"U", *(each.ctypes.data for each in arrays))
        return float(values**2 @ modes[:, 0] ** 2)

    return work


ORDERS = {
    square_root: 1400,
    gramian: 1000,
    self_consistent_field: 1500,
    design_points: 4000,
    packed_covariance: 2000,
    packed_modes: 1000,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the orders")
    parser.add_argument("names", nargs="*")
    options = parser.parse_args()
    for program, full_order in ORDERS.items():
        if program.__name__ in (options.names or [program.__name__]):
            run = program(int(full_order * options.scale))
            start = time.perf_counter()
            result = run()
            print(f"{program.__name__:22} {time.perf_counter() - start:9.3g} s   {result:.10g}", flush=True)
