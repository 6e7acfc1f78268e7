"""Every LAPACK routine, forced onto the GPU, on the structured matrices that random ones say nothing about.

Errors are LAPACK's test ratios. Each must be within its threshold, or 10 times the host's.
usage: structured_matrices.py [ORDER]...
"""

import collections
import ctypes
import sys

import numpy as np
from scipy.linalg import block_diag, get_lapack_funcs

THRESHOLD = 30
CPU, GPU = 1, 2
GPU_CALLS, REJECTED_RESULTS = 0, 8
gpublas = ctypes.CDLL(None)
gpublas.gpublas_counter.restype = ctypes.c_uint64
random = np.random.default_rng(17)


def noise(m, n, dtype):
    values = random.standard_normal((m, n))
    return values + 1j * random.standard_normal((m, n)) if np.dtype(dtype).kind == "c" else values


def structures(m, n, dtype):
    """Names and matrices in double precision, of about size 1."""
    limits = np.finfo(dtype)
    tiny, k = float(limits.tiny), min(m, n)
    grades = np.logspace(0, np.log10(tiny) / 3, max(m, n))

    def diagonal(values):
        return np.eye(m, n) * np.resize(values, n)

    def low_rank(rank):
        return noise(m, rank, dtype) @ noise(rank, n, dtype) / rank

    sparse_factor = noise(max(m, n), 7, dtype) * (random.random((max(m, n), 1)) < 0.25)
    yield "random", noise(m, n, dtype)
    yield "zero", np.zeros((m, n))
    yield "ones", np.ones((m, n))
    yield "tenths", np.full((m, n), 0.1)
    yield "low rank", low_rank(5)
    yield "low rank with zero rows", sparse_factor[:m] @ sparse_factor[:n].conj().T
    yield "repeated rows", noise(m // 3 + 1, n, dtype)[np.arange(m) // 3]
    yield "equal columns", noise(m, 2, dtype)[:, np.arange(n) * 2 // n]
    yield "blocks of ones", np.equal.outer(np.arange(m) * 6 // m, np.arange(n) * 6 // n) * 1.0
    yield "random blocks", block_diag(noise(m // 2, n // 2, dtype), 1e-5 * noise(m - m // 2, n - n // 2, dtype))
    yield "graded rows", grades[:m, None] * noise(m, n, dtype)
    yield "graded columns", noise(m, n, dtype) * grades[:n]
    yield "graded rank one", np.outer(grades[:m], grades[:n])
    yield "clustered", diagonal(1.0) + limits.eps * low_rank(k)
    yield "Hilbert", 1 / np.add.outer(np.arange(m), np.arange(n) + 1.0)
    yield "second differences", 2 * np.eye(m, n) - np.eye(m, n, 1) - np.eye(m, n, -1)
    for size in (np.sqrt(tiny) / 1e3, np.sqrt(tiny), limits.eps**1.4):
        yield f"diagonal plus {size:.0e}", diagonal(np.linspace(1, 2, n)) + size * noise(m, n, dtype)
        yield f"four values plus {size:.0e}", diagonal([1.0, 2, 3, 4]) + size * noise(m, n, dtype)


def scaled_structures(m, n, dtype):
    """With a power of two to multiply each by."""
    limits = np.finfo(dtype)
    extremes = [2.0 ** (limits.maxexp - 24), 2.0 ** (limits.minexp + 30)]
    edges = [2.0 ** (sign * (limits.maxexp // 2 - limits.nmant - 14)) for sign in (1, -1)]
    for name, matrix in structures(m, n, dtype):
        yield name, matrix, 1.0
        for scale in extremes + edges if name in ("random", "blocks of ones", "low rank with zero rows") else []:
            yield f"{name} times {scale:.0e}", matrix, scale


def wide(x, scale=1.0):
    return x.astype(np.result_type(x, np.float64)) / scale


def norm(x):
    return np.abs(x).sum(axis=0).max()


def ratio(error, size, n, dtype):
    return 0.0 if norm(error) == 0 else norm(error) / (size * n * np.finfo(dtype).epsneg)


def solution_ratio(a, x, b, dtype):
    return ratio(a @ wide(x) - b, norm(a) * norm(wide(x)), 1, dtype)


# Each takes a matrix that has been scaled, and returns a function that finds the ratio.


def lu(a, scale):
    factors, pivots, _ = get_lapack_funcs("getrf", [a])(a)

    def measure():
        k = min(a.shape)
        product = (np.tril(wide(factors)[:, :k], -1) + np.eye(len(a), k)) @ np.triu(wide(factors, scale)[:k])
        order = np.arange(len(a))
        for row, other in enumerate(pivots):
            order[[row, other]] = order[[other, row]]
        return ratio(product - wide(a, scale)[order], norm(wide(a, scale)), k, a.dtype)

    return measure


def sides_for(a):
    return np.einsum("ij,jk", wide(a), np.linspace([0, 1], [1, 1], len(a)) / len(a)).astype(a.dtype)


def lu_solve(a, scale):
    b = sides_for(a)
    _, _, x, info = get_lapack_funcs("gesv", [a])(a, b)
    return lambda: 0.0 if info > 0 else solution_ratio(wide(a, scale), x, wide(b, scale), a.dtype)


def cholesky(a, scale):
    b = sides_for(a)
    upper, x, info = get_lapack_funcs("posv", [a])(a, b)

    def measure():
        u, original = np.triu(wide(upper, np.sqrt(scale))), wide(a, scale)
        of_factor = ratio(u.conj().T @ u - original, norm(original), len(a), a.dtype)
        return max(of_factor, solution_ratio(original, x, wide(b, scale), a.dtype))

    return (lambda: 0.0) if info > 0 else measure


def qr(a, scale):
    geqrf, orgqr = get_lapack_funcs(["geqrf", "orgqr"], [a])
    k = min(a.shape)
    factors, tau, _, _ = geqrf(a, lwork=64 * a.shape[1])
    q = wide(orgqr(factors[:, :k], tau, lwork=64 * k)[0])

    def measure():
        original = wide(a, scale)
        residual = ratio(q @ np.triu(wide(factors[:k], scale)) - original, norm(original), len(a), a.dtype)
        return max(residual, ratio(q.conj().T @ q - np.eye(k), 1, len(a), a.dtype))

    return measure


def eigensolver(a):
    return get_lapack_funcs("heevd" if a.dtype.kind == "c" else "syevd", [a])


def eigenvectors(a, scale):
    w, z, info = eigensolver(a)(a)

    def measure():
        original, vectors, n = wide(a, scale), wide(z), len(a)
        residual = ratio(original @ vectors - vectors * wide(w, scale), norm(original), n, a.dtype)
        return max(residual, ratio(vectors.conj().T @ vectors - np.eye(n), 1, n, a.dtype))

    return measure if info == 0 and (np.diff(w) >= 0).all() else lambda: np.inf


def eigenvalues(a, scale):
    w, _, info = eigensolver(a)(a, compute_v=0, lower=1)

    def measure():
        exact = np.linalg.eigvalsh(wide(a, scale))
        return ratio((wide(w, scale) - exact)[None], np.abs(exact).max(), 2, a.dtype)  # in ulps

    return measure if info == 0 and (np.diff(w) >= 0).all() else lambda: np.inf


def hermitian(a):
    return (a + a.conj().T) / 2


def definite(a):
    return hermitian(a @ a.conj().T / len(a) + 1e-3 * np.diag(np.abs(a).max(axis=1) ** 2))


def ratio_in(mode, routine, a, scale):
    gpublas.gpublas_set_mode(mode)
    measure = routine(a, scale)
    gpublas.gpublas_set_mode(CPU)
    return measure()


def run(routine, prepare, m, n, dtype):
    """Returns the failures."""
    seen = collections.Counter()
    worst, failures = 0.0, []
    for name, matrix, scale in scaled_structures(m, n, dtype):
        a = np.asfortranarray((prepare(matrix) * scale).astype(dtype))
        before = [gpublas.gpublas_counter(each) for each in (GPU_CALLS, REJECTED_RESULTS)]
        ours = ratio_in(GPU, routine, a, scale)
        on_gpu, rejected = (
            gpublas.gpublas_counter(each) > old for each, old in zip((GPU_CALLS, REJECTED_RESULTS), before)
        )
        seen.update(cases=1, on_gpu=on_gpu, rejected=rejected)
        worst = max(worst, ours)
        if not ours <= THRESHOLD:
            hosts = ratio_in(CPU, routine, a, scale)
            if not (ours <= 10 * hosts or np.isnan(hosts)):
                failures.append(f"{name}: {ours:.3g}, and the host {hosts:.3g}")
        if name == "random" and (rejected or not on_gpu):
            failures.append("a random matrix did not pass on the GPU")
    title = f"{routine.__name__} {np.dtype(dtype).name} {m} x {n}"
    print(f"{title:38} worst {worst:8.3g}", *(f"{what} {count}" for what, count in seen.items()), flush=True)
    return [f"{title}, {failure}" for failure in failures]


def main(orders):
    gpublas.gpublas_set_mode(CPU)
    failures = []
    for n in orders:
        for dtype in "fdFD":
            for routine, prepare, shapes in [
                (lu, np.asarray, [(n, n), (4 * n, n // 4), (n // 4, 2 * n)]),
                (lu_solve, np.asarray, [(n, n)]),
                (cholesky, definite, [(n, n)]),
                (qr, np.asarray, [(n, n), (30 * n, n // 16 + 2), (n // 4, 2 * n)]),
                (eigenvectors, hermitian, [(n, n)]),
                (eigenvalues, hermitian, [(n, n)]),
            ]:
                for shape in shapes:
                    failures += run(routine, prepare, *shape, dtype)
    sys.exit("\n".join(failures) or None)


with np.errstate(all="ignore"):
    main([int(order) for order in sys.argv[1:]] or [40])
